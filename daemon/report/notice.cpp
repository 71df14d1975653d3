#include "daemon/report/notice.hpp"

#include <algorithm>

#include "daemon/report/description.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::size_t longest_text = 400;

std::string describe(const Violation& violation) {
  std::vector<std::string> details;
  if (!violation.program.empty()) details.push_back(printable(violation.program));
  if (violation.count > 1) details.push_back(counted(static_cast<std::uint64_t>(violation.count), "time"));
  if (violation.evidence == Evidence::output) details.emplace_back("a guess from the output");
  return "  " + violation.operation + " " + printable(violation.target, longest_text) +
         (details.empty() ? "" : " (" + join(details, ", ") + ")") + ": " +
         printable(violation.rule, longest_text) + "; " + std::string(explain(violation.approval));
}

/// The first of each sort, and then the others, so that a flood of one sort hides no other.
std::vector<const Violation*> most_telling(const std::vector<Violation>& violations, std::size_t limit) {
  std::vector<const Violation*> firsts;
  std::vector<const Violation*> others;
  for (const Violation& violation : violations) {
    const bool seen = std::ranges::any_of(firsts, [&](const Violation* first) {
      return first->operation == violation.operation && first->obstacle == violation.obstacle;
    });
    (seen ? others : firsts).push_back(&violation);
  }
  firsts.insert(firsts.end(), others.begin(), others.end());
  firsts.resize(std::min(firsts.size(), limit));
  return firsts;
}

void add_violations(std::vector<std::string>& lines, const RunResult& result) {
  const bool failed = result.exit_code != 0;
  const std::size_t total = result.violations.size() + static_cast<std::size_t>(result.unlisted_violations);
  lines.push_back(std::string(failed ? "The sandbox" : "The command exited 0, but the sandbox") +
                  (result.verdict == Verdict::denied ? " refused " : " seems to have refused ") +
                  counted(total, "action") + ":");
  const auto shown = most_telling(result.violations, failed ? 8 : 3);
  for (const Violation* violation : shown) lines.push_back(describe(*violation));
  if (total > shown.size()) lines.push_back("  and " + std::to_string(total - shown.size()) + " more");
}

std::string describe_profile(const RunResult& result, const Policy::Roots& writable) {
  std::string line =
      "Under the profile \"" + result.profile + "\", writable are: " + some_of(writable.main, 10);
  if (!writable.caches.empty())
    line += ", and tool caches such as " + printable(writable.caches.front(), longest_text);
  return line + ".";
}

std::string advice(const RunResult& result, bool tried_own_sandbox) {
  const auto is = [&](Approval approval) {
    return std::ranges::find(result.violations, approval, &Violation::approval) != result.violations.end();
  };
  if (is(Approval::granted)) return "The user has allowed that since, so running the command again may work.";
  // A program that cannot start its sandbox has often been refused other things that it does well without.
  const std::string futile =
      tried_own_sandbox
          ? "Try it with its own sandbox off first. The rest holds only if it then still fails. "
          : "A program may report a refusal as any I/O error, and trying again will not help. ";
  const auto open = std::ranges::find_if(result.violations, [](const Violation& violation) {
    return !violation.suggestion.empty() && violation.approval != Approval::refused;
  });
  if (open != result.violations.end())
    return futile + "Work within these limits, or ask the user to run: " + open->suggestion;
  return futile + (is(Approval::refused) ? "Respect the user's answer, and do without it."
                                         : "Do without it, or ask the user to do this step.");
}

void add_withheld(std::vector<std::string>& lines, const Violation& violation) {
  const bool was_question =
      violation.approval != Approval::never && violation.approval != Approval::not_asked;
  lines.insert(lines.begin(), "Nothing was run. Refused: " + printable(violation.target, longest_text) +
                                  "\nWhy: " + printable(violation.rule, 2 * longest_text) +
                                  (was_question ? "; " + std::string(explain(violation.approval)) : ""));
  if (violation.approval == Approval::refused) {
    lines.emplace_back("Respect the user's answer, and do without it.");
  } else if (!violation.suggestion.empty() && violation.suggestion.size() <= 2 * longest_text) {
    lines.push_back("The user can allow this very command with: " + violation.suggestion);
  }
}

}  // namespace

void write_notice(RunResult& result, const NoticeFacts& facts) {
  const bool failed = result.exit_code != 0;
  const bool denied = !result.violations.empty();
  std::vector<std::string> lines = facts.remarks;
  if (result.attempts == 0) {
    if (denied) add_withheld(lines, result.violations.front());
    result.noteworthy = true;
    result.notice = join(lines, "\n");
    return;
  }
  if (denied) add_violations(lines, result);
  if (failed && !facts.withheld_variables.empty() && result.outcome == Outcome::exited) {
    lines.push_back(
        "These variables were kept from the command. The policy's credentials.env binds a secret to its "
        "hosts, "
        "and env.allow passes it on: " +
        some_of(facts.withheld_variables, 12) + ".");
  }
  if (facts.tried_own_sandbox) {
    lines.emplace_back(
        "The command seems to have tried to start a sandbox or container of its own, which cannot work "
        "inside this one. It is confined already: turn its own sandbox off, as with --no-sandbox or "
        "--disable-sandbox.");
  }
  result.noteworthy = !lines.empty();
  if (failed && result.verdict == Verdict::clean && !facts.tried_own_sandbox)
    lines.emplace_back("The sandbox refused nothing in this run.");
  if (failed && !denied && result.confined && result.verdict == Verdict::unknown &&
      result.outcome == Outcome::exited) {
    lines.push_back("No refusal was seen, but " +
                    (facts.reads_unwatched
                         ? R"(reads are not watched while the policy's observe is "writes".)"
                         : "the back end " + result.backend + " does not see them all."));
  }
  if (denied || (failed && result.confined && result.outcome != Outcome::failed_to_start))
    lines.push_back(describe_profile(result, facts.writable));
  if (denied && facts.only_walked) {
    lines.emplace_back(
        "The walk went on past those, so its output is complete but for them, and walking again will not "
        "help.");
  } else if (failed && denied) {
    lines.push_back(advice(result, facts.tried_own_sandbox));
  }
  result.notice = join(lines, "\n");
}

}  // namespace sbx
