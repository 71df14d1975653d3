#include "daemon/report/run_facts.hpp"

#include "daemon/report/ending.hpp"
#include "daemon/report/notice.hpp"
#include "daemon/report/walks.hpp"
#include "policy/lists.hpp"
#include "policy/text.hpp"

namespace sbx {

namespace {

std::string remark_on_cuts(const ShapedOutput& output) {
  const auto count = [](std::int64_t number, const char* noun) {
    return counted(static_cast<std::uint64_t>(number), noun);
  };
  const std::string remark = "Of " + count(output.cuts.total_lines, "line") + " of output, " +
                             std::to_string(output.cuts.omitted_lines) + " were left out and " +
                             std::to_string(output.cuts.shortened_lines) + " shortened (" +
                             count(output.cuts.omitted_bytes, "byte") + "). ";
  if (output.file.empty()) return remark + "It could not be saved.";
  return remark +
         (output.saved_bytes == output.cuts.total_bytes
              ? "All of it is in "
              : "Its first " + count(output.saved_bytes, "byte") + " are in ") +
         printable(output.file);
}

std::vector<std::string> remarks_on_retry(const RunFacts& facts, const RunResult& result) {
  if (facts.retry_given_up)
    return {"The user allowed a second attempt, but the policy changed before it began, so it was not made."};
  if (facts.attempts < 2 || !facts.asked_about) return {};
  std::string remark = "The first attempt failed after it was refused to " + facts.asked_about->operation +
                       " " + printable(facts.asked_about->target, 400) +
                       ". That was allowed, and the command ran again from its start. The second attempt ";
  if (result.exit_code == 0) return {remark + "succeeded."};
  remark += "failed too, with status " + std::to_string(result.exit_code);
  return {remark + (result.verdict == Verdict::clean
                        ? ". Nothing was refused in it, so that failure looks unrelated to the sandbox."
                        : ". There is no third.")};
}

Verdict verdict_on(const RunFacts& facts, const RunResult& result) {
  const auto is_proven = [](const Violation& violation) { return violation.evidence != Evidence::output; };
  if (std::ranges::any_of(result.violations, is_proven) || result.unlisted_violations != 0)
    return Verdict::denied;
  const bool watched = result.confined && facts.sees_every_refusal && !facts.reads_unwatched &&
                       !facts.misses_evidence && !std::holds_alternative<Lost>(facts.ending);
  return watched ? Verdict::clean : Verdict::unknown;
}

bool tried_own_sandbox(const RunFacts& facts, const RunResult& result) {
  if (!result.confined || result.exit_code == 0) return false;
  const auto is_such_a_call = [](const Violation& violation) {
    return violation.kind == Kind::system &&
           contains(std::array{"clone", "unshare", "setns", "seccomp", "forbidden-sandbox-reinit"},
                    violation.operation);
  };
  if (std::ranges::any_of(result.violations, is_such_a_call)) return true;
  // The gate reports every such call but Landlock's, for which programs also only probe.
  return facts.sees_every_refusal ? facts.tail.text().find("LandlockRestrict") != std::string::npos
                                  : tells_of_own_sandbox(facts.tail.text());
}

}  // namespace

RunResult result_of(const RunFacts& facts, const Policy& policy) {
  RunResult result;
  result.run = facts.run;
  result.session = facts.session;
  result.attempts = facts.attempts;
  // A command that never started has not left the sandbox.
  result.confined = !facts.is_outside || facts.attempts == 0;
  result.backend = result.confined ? facts.backend : "none";
  result.policy = facts.policy;
  result.profile = policy.profile;
  result.input_consumed = facts.input_consumed;
  result.output = facts.output;
  NoticeFacts notice{apply_ending(result, facts.ending, facts.cause), {}, facts.withheld_variables};
  if (result.confined && policy.undo.is_on() && facts.keeps_changes &&
      !std::holds_alternative<report::Exited>(facts.ending))
    result.undo = std::holds_alternative<Lost>(facts.ending) ? Undoable::partly : Undoable::unchanged;
  result.violations = facts.violations.listed(result.exit_code != 0);
  result.unlisted_violations = facts.violations.unlisted();
  result.verdict = verdict_on(facts, result);
  for (Violation& violation : result.violations) {
    if (facts.retry_given_up && violation.approval == Approval::granted) violation.approval = Approval::stale;
  }
  if (result.confined && (result.exit_code != 0 || !result.violations.empty())) {
    notice.writable = policy.writable_roots();
    result.writable = notice.writable.main;
    append(result.writable, notice.writable.caches);
    // A rule that was left out may be why.
    if (!result.violations.empty()) append(notice.remarks, policy.warnings);
  }
  if (result.exit_code != 0) append(notice.remarks, facts.network_failures);
  notice.only_walked =
      result.outcome == Outcome::exited && only_walks(facts.violations.listed(true), facts.command);
  notice.tried_own_sandbox = tried_own_sandbox(facts, result);
  notice.reads_unwatched = facts.reads_unwatched;
  notice.temporary_directory = facts.temporary_directory;
  if (result.exit_code != 0 || !result.violations.empty()) notice.output = facts.tail.text();
  if (facts.output && facts.output->was_cut()) notice.remarks.push_back(remark_on_cuts(*facts.output));
  append(notice.remarks, remarks_on_retry(facts, result));
  append(notice.remarks, facts.remarks);
  write_notice(result, notice);
  return result;
}

}  // namespace sbx
