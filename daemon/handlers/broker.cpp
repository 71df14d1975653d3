#include "daemon/handlers/broker.hpp"

#include "daemon/loop/log.hpp"

namespace sbx {

Broker::Broker(DaemonPaths where, Fd lock, Clock::duration idle_limit)
    : paths(std::move(where)),
      children(loop),
      backends(paths),
      spares(loop, children),
      undo(loop, paths),
      ledger(loop, paths, undo.last_run()),
      policy_changes(*this),
      grants(*this),
      approvals(*this),
      jobs(*this),
      runs(*this),
      sessions(*this, idle_limit),
      server(*this, std::move(lock)) {}

void Broker::require_running() const {
  if (stopping)
    throw RpcError(Fault::shutting_down, "the daemon is shutting down; try again to start a new one");
}

void Broker::shut_down(Callback then) {
  stopping = true;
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
