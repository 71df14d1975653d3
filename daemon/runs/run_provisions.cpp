// What a run sets up: its result file, and around each attempt the keeping of its changes and its limits.

#include "daemon/handlers/broker.hpp"
#include "daemon/loop/log.hpp"
#include "daemon/runs/run.hpp"

namespace sbx {

void Run::provide_result_file() {
  const RunRequest& request = spec_.request;
  if (!request.result_file) return;
  try {
    result_file_.emplace(broker_.paths, ResultFile::for_later(*request.result_file, request.umask),
                         record_.result_if_lost());
  } catch (const std::system_error& error) {
    throw RpcError(Fault::invalid_params, error.what());
  }
}

void Run::provide_for_undo(order::Launch& launch) {
  const Abilities abilities = session_->backend().abilities();
  if (abilities.keeps_changes && !spec_.is_outside)
    launch.undo = broker_.undo.order_for(*session_, id(), record_.attempts());
  if (abilities.snapshot_command.empty() || !session_->policy().undo.takes_snapshots()) return;
  if (spec_.is_outside || may_write_outside(policy(), session_->source().workspace()))
    broker_.snapshots.take(session_->sandbox(), abilities.snapshot_command);
}

void Run::provide_limits(order::Launch& launch) {
  group_.reset();
  const RunLimits& limits = session_->policy().limits;
  if (spec_.is_outside || !limits.any()) return;
  launch.group = group_.emplace(broker_.paths.delegation, id(), limits).path();
}

bool Run::follow_limits() {
  const RunLimits& limits = session_->policy().limits;
  if (attempt_->is_gone()) return true;
  if (limits.is_tighter_than(group_ ? group_->limits() : RunLimits{})) return false;
  if (!group_ || limits == group_->limits()) return true;
  record_limits_hit();
  group_->loosen(limits);
  return true;
}

void Run::record_limits_hit() {
  if (!group_) return;
  try {
    for (Violation& violation : group_->take_violations())
      record_.refused(std::move(violation), Approval::never);
  } catch (const std::system_error& error) {
    // The run must still end.
    log_error("cannot tell whether " + record_.id() + " hit its limits: " + error.what());
    record_.miss_evidence();
  }
}

}  // namespace sbx
