#include "daemon/handlers/broker.hpp"

#include "daemon/handlers/handlers.hpp"
#include "daemon/inside/inside_server.hpp"
#include "daemon/ledger/recovery.hpp"
#include "platform/posix/files.hpp"

namespace sbx {

Broker::Broker(DaemonPaths where, Fd lock, Clock::duration idle_limit)
    : paths(std::move(where)),
      sessions(loop, paths, backends, events, open_sessions, grants, policy_changes, session_records,
               idle_limit),
      runs({loop, paths, children, ledger, events, open_sessions, approvals, undo, snapshots, spares,
            [this](Run& run) { return std::make_unique<InsideServer>(loop, actions, run); }},
           jobs),
      server(loop, paths, std::move(lock), [this](Socket socket) { return serve_methods(*this, socket); }),
      program_stamp_(stamp_of(paths.programs + "/sbxd")) {
  open_sessions.observers = {&runs, &approvals, &grants, &actions};
  recover(paths, ledger);
  obsolescence_.start(std::chrono::seconds(5), [this] { end_if_obsolete(); });
}

bool Broker::is_outdated() const { return stamp_of(paths.programs + "/sbxd") != program_stamp_; }

void Broker::end_if_obsolete() {
  obsolescence_.start(std::chrono::seconds(5), [this] { end_if_obsolete(); });
  if (sessions.is_stopping() || !runs.active().empty()) return;
  // The user loses nothing by an end after an upgrade: no session with its grants, and no approver.
  const bool is_replaced = server.clients() == 0 && open_sessions.size() == 0 && is_outdated();
  if (!is_replaced && server.is_reachable()) return;
  log_info(is_replaced ? "sbxd has been replaced or removed" : "no client can find this daemon any more");
  shut_down([] {});
}

void Broker::shut_down(Callback then) {
  server.stop_listening();
  sessions.close_all([this, then = std::move(then)] {
    log_info("shut down");
    ledger.close();
    server.release_lock();
    then();
    loop.stop();
  });
}

}  // namespace sbx
