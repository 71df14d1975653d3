#pragma once

#include "daemon/approvals/approvals.hpp"
#include "daemon/inside/actions.hpp"
#include "daemon/jobs/jobs.hpp"
#include "daemon/rpc/server.hpp"
#include "daemon/runs/runs.hpp"
#include "daemon/runs/spare_attempts.hpp"
#include "daemon/sessions/session_records.hpp"
#include "daemon/sessions/sessions.hpp"
#include "daemon/startup/backends.hpp"
#include "daemon/undo/snapshots.hpp"
#include "daemon/undo/undo_store.hpp"

namespace sbx {

/// Makes the daemon's parts and ties them together. Only the handlers of methods see it. All its parts are
/// used on the event loop only.
struct Broker {
  Broker(DaemonPaths where, Fd lock, Clock::duration idle_limit);

  /// Stops listening, ends every command, closes every session, calls back and stops the loop.
  void shut_down(Callback then);

  /// Whether its program has been replaced or removed since it started.
  [[nodiscard]] bool is_outdated() const;

  const DaemonPaths paths;
  const Clock::time_point started = Clock::now();
  EventLoop loop;
  Children children{loop};
  Backends backends{paths};
  SpareAttempts spares{loop, children};
  Snapshots snapshots{loop, children};
  UndoStore undo{loop, paths};
  Ledger ledger{loop, paths, undo.last_run()};
  Events events{ledger};
  SessionTable open_sessions;
  SessionRecords session_records{paths};
  PolicyChanges policy_changes{loop, events, open_sessions, grants, session_records};
  Grants grants{loop, paths, ledger, events, open_sessions, policy_changes};
  Sessions sessions;
  Approvals approvals{loop, children, paths, ledger, events, open_sessions, grants, policy_changes};
  Jobs jobs{ledger};
  Runs runs;
  Actions actions{loop, paths, runs};
  Server server;

 private:
  void end_if_obsolete();

  std::string program_stamp_;
  Timer obsolescence_{loop};
};

}  // namespace sbx
