#include "daemon/report/notice.hpp"

#include <algorithm>

#include "daemon/report/causes.hpp"
#include "daemon/report/description.hpp"
#include "policy/catalogue/catalogue.hpp"
#include "policy/lists.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::size_t longest_text = 400;

/// That nobody was there to ask is said once, for all.
std::string remark_on_asking(Approval approval) {
  return approval == Approval::no_approver ? "" : "; " + std::string(explain(approval));
}

std::string describe(const Refusals& cause) {
  const Violation& first = *cause.front();
  std::vector<std::string> details;
  if (!first.program.empty()) details.push_back(printable(first.program));
  if (first.count > 1 && cause.size() == 1)
    details.push_back(counted(static_cast<std::uint64_t>(first.count), "time"));
  if (first.evidence == Evidence::output) details.emplace_back("a guess from the output");
  std::vector<std::string> targets;
  for (const Violation* violation : cause) targets.push_back(violation->target);
  std::string rule = first.rule;
  if (const std::size_t at = rule.find(" " + first.target + " ("); at != std::string::npos)
    rule.erase(at, first.target.size() + 1);
  constexpr std::size_t most_targets = 3;
  return first.operation + " " + some_of(targets, most_targets) +
         (details.empty() ? "" : " (" + join(details, ", ") + ")") + ": " + printable(rule, longest_text) +
         remark_on_asking(first.approval);
}

void add_violations(std::vector<std::string>& lines, const RunResult& result,
                    const std::vector<Refusals>& causes) {
  const std::string opening =
      std::string(result.exit_code != 0 ? "The sandbox" : "The command exited 0, but the sandbox") +
      (result.verdict == Verdict::denied ? " refused" : " seems to have refused");
  std::size_t left = result.violations.size() + static_cast<std::size_t>(result.unlisted_violations);
  const bool is_unattended =
      std::ranges::count(result.violations, Approval::no_approver, &Violation::approval) != 0;
  const std::string unasked = is_unattended ? "; no approver was attached" : "";
  if (causes.size() == 1 && result.unlisted_violations == 0)
    return lines.push_back(opening + ": " + describe(causes.front()) + unasked + ".");
  lines.push_back(opening + " " + counted(left, "action") + unasked + ":");
  const std::size_t most = result.exit_code != 0 ? 5 : 3;
  for (std::size_t i = 0; i < std::min(causes.size(), most); ++i) {
    lines.push_back("  " + describe(causes[i]));
    left -= causes[i].size();
  }
  if (left != 0) lines.push_back("  and " + std::to_string(left) + " more");
}

std::string describe_writable(const NoticeFacts& facts, const std::string& profile) {
  std::vector<std::string> places = facts.writable.main;
  std::ranges::replace(places, facts.temporary_directory, std::string("$TMPDIR"));
  std::erase_if(places, [](const std::string& place) { return place == "/var/tmp" || place == "/dev/shm"; });
  constexpr std::size_t most = 6;
  const bool is_usual = profile == "workspace";
  return "Writable" + (is_usual ? "" : " under the profile " + printable(profile)) + ": " +
         some_of(places, most) + (facts.writable.caches.empty() ? "." : ", tool caches.");
}

/// Null if no grant is worth suggesting.
const Violation* choose_remedy(const std::vector<Refusals>& causes) {
  const Violation* last_resort = nullptr;
  for (const Refusals& cause : causes) {
    for (const Violation* violation : cause) {
      if (violation->suggestion.empty() || violation->approval == Approval::refused) continue;
      if (!opens_a_secret(*violation)) return violation;
      if (last_resort == nullptr) last_resort = violation;
    }
  }
  return last_resort;
}

std::string advice(const RunResult& result, const std::vector<Refusals>& causes, bool tried_own_sandbox) {
  const auto is = [&](Approval approval) {
    return std::ranges::find(result.violations, approval, &Violation::approval) != result.violations.end();
  };
  if (is(Approval::granted)) return "The user has allowed that since, so running the command again may work.";
  // A program that cannot start its sandbox has often been refused other things that it does well without.
  const std::string futile =
      tried_own_sandbox
          ? "Try it with its own sandbox off first. The rest holds only if it then still fails. "
          : "Retrying will not help. ";
  const Violation* remedy = choose_remedy(causes);
  if (remedy == nullptr) {
    return futile + (is(Approval::refused) ? "Respect the user's answer, and do without it."
                                           : "Do without it, or ask the user to do this step.");
  }
  if (opens_a_secret(*remedy) && contains(catalogue().agent_clients, remedy->program)) {
    return futile +
           "Ask the user to load the key with ssh-add; commands can then use it unread, where SSH_AUTH_SOCK "
           "is set.";
  }
  return futile + "If it is needed, ask the user to run: " + remedy->suggestion;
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
  const std::vector<Refusals> causes = rank_causes(result.violations, facts.output);
  if (denied) add_violations(lines, result, causes);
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
    // Programs put an error in their own words, which no guess recognises.
    result.noteworthy = result.noteworthy || (!facts.reads_unwatched && !trim(facts.output).empty());
  }
  const bool refused_a_change = std::ranges::any_of(result.violations, [](const Violation& violation) {
    return violation.kind == Kind::file && violation.operation != "read";
  });
  if (refused_a_change ||
      (failed && !denied && result.confined && result.outcome != Outcome::failed_to_start))
    lines.push_back(describe_writable(facts, result.profile));
  if (denied && facts.only_walked) {
    lines.emplace_back(
        "The walk went on past those, so its output is complete but for them, and walking again will not "
        "help.");
  } else if (failed && denied) {
    lines.push_back(advice(result, causes, facts.tried_own_sandbox));
  }
  result.notice = join(lines, "\n");
}

std::string remark_on_repeats(const Violation& violation) {
  return "The sandbox keeps refusing: " + describe({&violation}) +
         (violation.suggestion.empty() || violation.approval == Approval::refused
              ? "."
              : ". The user can run: " + violation.suggestion);
}

}  // namespace sbx
