#pragma once

#include "daemon/approvals/approvals.hpp"
#include "daemon/events/events.hpp"
#include "daemon/jobs/jobs.hpp"
#include "daemon/ledger/ledger.hpp"
#include "daemon/loop/children.hpp"
#include "daemon/rpc/server.hpp"
#include "daemon/runs/runs.hpp"
#include "daemon/runs/spare_attempts.hpp"
#include "daemon/sessions/grants.hpp"
#include "daemon/sessions/policy_changes.hpp"
#include "daemon/sessions/sessions.hpp"
#include "daemon/startup/backends.hpp"
#include "daemon/startup/daemon_paths.hpp"
#include "daemon/undo/snapshots.hpp"
#include "daemon/undo/undo_store.hpp"

namespace sbx {

/// The daemon's parts. All are used on the event loop only.
struct Broker {
  Broker(DaemonPaths where, Fd lock, Clock::duration idle_limit);

  /// Throws `shutting-down`.
  void require_running() const;
  /// Stops listening, ends every command, closes every session, calls back and stops the loop.
  void shut_down(Callback then);

  const DaemonPaths paths;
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
