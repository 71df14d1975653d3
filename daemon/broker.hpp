#pragma once

#include "daemon/approvals/approvals.hpp"
#include "daemon/backends.hpp"
#include "daemon/children.hpp"
#include "daemon/events.hpp"
#include "daemon/grants.hpp"
#include "daemon/jobs/jobs.hpp"
#include "daemon/ledger/ledger.hpp"
#include "daemon/policy_changes.hpp"
#include "daemon/runs.hpp"
#include "daemon/server.hpp"
#include "daemon/sessions.hpp"
#include "daemon/site.hpp"
#include "daemon/snapshots.hpp"
#include "daemon/spare_attempts.hpp"
#include "daemon/undo_store.hpp"

namespace sbx {

/// The daemon's parts. All are used on the event loop only.
struct Broker {
  Broker(Site where, Fd lock, Clock::duration idle_limit);

  /// Throws `shutting-down`.
  void require_running() const;
  /// Stops listening, ends every command, closes every session, calls back and stops the loop.
  void shut_down(Action then);

  const Site site;
  const Clock::time_point started = Clock::now();
  bool stopping = false;
  EventLoop loop;
  Children children;
  Backends backends;
  SpareAttempts spares;
  Snapshots snapshots{loop, children};
  Events events;
  UndoStore undo;
  Ledger ledger;
  PolicyChanges policy_changes;
  Grants grants;
  Approvals approvals;
  Jobs jobs;
  Runs runs;
  Sessions sessions;
  Server server;
};

}  // namespace sbx
