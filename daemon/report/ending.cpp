#include "daemon/report/ending.hpp"

#include <sys/wait.h>

#include <cerrno>
#include <csignal>

#include "policy/secrets/secrets.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

using Remarks = std::vector<std::string>;

Remarks apply(RunResult& result, const report::Exited& exited) {
  result.signal = WIFSIGNALED(exited.wait_status) ? WTERMSIG(exited.wait_status) : 0;
  result.outcome = result.signal != 0 ? Outcome::signalled : Outcome::exited;
  result.exit_code =
      result.signal != 0 ? exit_status::signal_base + result.signal : WEXITSTATUS(exited.wait_status);
  result.left_running = exited.left_running;
  result.undo = exited.undo;
  Remarks remarks = exited.remarks;
  for (std::string& remark : remarks) remark = printable(remark, 1000);
  if (!exited.unkept.empty()) {
    remarks.push_back("Undo could not keep what " + printable(exited.unkept.front(), 300) +
                      (exited.unkept.size() > 1 ? " and other files" : "") +
                      " held before this run. See: sbxctl changes " + result.run);
  }
  if (exited.left_running == 0) return remarks;
  remarks.push_back(
      "The command left " + counted(static_cast<std::uint64_t>(exited.left_running), "process") +
      (result.confined ? " running, still confined," : " running, outside the sandbox,") +
      " as a job of the session. Its output: sbxctl logs " + result.run + ". To end it: sbxctl kill " +
      result.run + ", or with all the others: sbxctl session close " + result.session);
  return remarks;
}

Remarks apply(RunResult& result, const report::NotStarted& failure) {
  result.outcome = Outcome::failed_to_start;
  if (failure.error == 0) {
    result.exit_code = exit_status::sbx_failed;
    return {"Nothing was run, because the sandbox could not be set up: " + printable(failure.message)};
  }
  result.exit_code = failure.error == ENOENT ? exit_status::not_found : exit_status::refused;
  return {"Cannot run " + printable(mask_secrets(failure.message).text, 400)};
}

Remarks apply(RunResult& result, const Withheld& withheld) {
  result.outcome = Outcome::refused;
  result.signal = withheld.signal;
  result.exit_code = withheld.signal != 0 ? exit_status::signal_base + withheld.signal : exit_status::refused;
  return {};
}

Remarks apply(RunResult& result, const Lost& lost) {
  if (lost.for_policy) {
    result.outcome = Outcome::cancelled;
    result.exit_code = exit_status::signal_base + SIGKILL;
    return {
        "The policy changed, and the command could not be put under the new one, so it was killed. Start it "
        "again."};
  }
  result.outcome = Outcome::lost;
  result.exit_code = exit_status::sbx_failed;
  return {"The process that watched this run died, so the command was killed. Its work may be half done."};
}

}  // namespace

std::vector<std::string> apply_ending(RunResult& result, const Ending& ending, std::optional<Outcome> cause) {
  Remarks remarks = std::visit([&](const auto& how) { return apply(result, how); }, ending);
  if (!cause) return remarks;
  result.outcome = *cause;
  if (cause == Outcome::timed_out) result.exit_code = exit_status::timed_out;
  result.left_running = 0;
  if (cause == Outcome::lost) {
    result.exit_code = exit_status::sbx_failed;
    return {
        "The daemon failed in this run, and ended it. Its work may be half done; the cause is in sbxd.log."};
  }
  if (std::holds_alternative<Withheld>(ending))
    return {"The run was cancelled before its command had started."};
  return {cause == Outcome::timed_out
              ? "The command ran past its time-out, and was ended with all that it started."
              : "The run was cancelled, and the command was ended with all that it started."};
}

}  // namespace sbx
