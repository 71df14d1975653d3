#include "daemon/report/notice.hpp"

#include "policy/text.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"

namespace sbx {
namespace {

std::vector<Violation> writes(int count) {
  std::vector<Violation> violations;
  while (std::ssize(violations) < count) {
    violations.push_back({Kind::file, "write", "/srv/" + std::to_string(violations.size()),
                          "outside the writable roots", Obstacle::no_rule, "touch"});
    violations.back().suggestion = "sbxctl allow write /srv --session app";
    violations.back().approval = Approval::no_approver;
  }
  return violations;
}

RunResult noticed(int exit_code, std::vector<Violation> violations, std::vector<std::string> withheld = {}) {
  RunResult result;
  result.outcome = Outcome::exited;
  result.exit_code = exit_code;
  result.profile = "workspace";
  result.verdict = violations.empty() ? Verdict::clean : Verdict::denied;
  result.violations = std::move(violations);
  write_notice(result,
               {{}, {{"/home/u/app", "/tmp"}, {"/home/u/.cache", "/home/u/.npm"}}, std::move(withheld)});
  return result;
}

std::string notice_of_withheld(Approval approval) {
  RunResult result;
  result.outcome = Outcome::refused;
  result.exit_code = exit_status::refused;
  result.attempts = 0;
  result.verdict = Verdict::denied;
  result.violations = {command_violation({"TOKEN=hush curl x", Clearance::ask, "no allow rule matches it"})};
  result.violations[0].approval = approval;
  result.violations[0].suggestion = "sbxctl allow command x";
  write_notice(result, {{"A declared command may do."}, {{"/home/u/app"}, {}}, {}});
  return result.notice;
}

}  // namespace

TEST_CASE("a clean run that succeeds has no notice", "[daemon]") {
  const RunResult result = noticed(0, {}, {"GH_TOKEN"});
  CHECK(result.notice.empty());
  CHECK_FALSE(result.noteworthy);
}

TEST_CASE("an ordinary failure states the writable roots without being noteworthy", "[daemon]") {
  const RunResult result = noticed(1, {});
  CHECK(result.notice == Holding{"The sandbox refused nothing"});
  CHECK(result.notice == Holding{"Writable: /home/u/app, /tmp, tool caches."});
  CHECK_FALSE(result.noteworthy);
}

TEST_CASE("a failure names the variables that were withheld", "[daemon]") {
  const RunResult result = noticed(1, {}, {"GH_TOKEN", "NPM_TOKEN"});
  CHECK(result.notice == Holding{"GH_TOKEN, NPM_TOKEN"});
  CHECK(result.noteworthy);
}

TEST_CASE("a refusal is told with its path and program and count and rule", "[daemon]") {
  std::vector<Violation> violations = writes(1);
  violations[0].count = 3;
  const RunResult result = noticed(1, violations);
  CHECK(result.notice == Holding{"write /srv/0 (touch, 3 times): outside the writable roots"});
  CHECK(result.notice == Holding{"no approver was attached"});
  CHECK(result.notice == Holding{"ask the user to run: sbxctl allow write /srv --session app"});
  CHECK(result.noteworthy);
}

TEST_CASE("a notice does not suggest a grant for what none can allow", "[daemon]") {
  std::vector<Violation> violations = writes(1);
  violations[0].obstacle = Obstacle::fixed;
  violations[0].approval = Approval::never;
  violations[0].suggestion.clear();
  CHECK(noticed(1, violations).notice == Holding{"it can never be granted"});
  CHECK(noticed(1, violations).notice != Holding{"sbxctl"});
}

TEST_CASE("a notice does not suggest what the user has just refused", "[daemon]") {
  std::vector<Violation> violations = writes(1);
  violations[0].approval = Approval::refused;
  CHECK(noticed(1, violations).notice == Holding{"the user refused it"});
  CHECK(noticed(1, violations).notice != Holding{"sbxctl"});
}

TEST_CASE("refusals with one cause take one line", "[daemon]") {
  const std::string notice = noticed(0, writes(10)).notice;
  CHECK(notice == Holding{"exited 0, but the sandbox refused: write /srv/9, /srv/8, /srv/7"});
  CHECK(notice == Holding{"7 more"});
  CHECK(split(notice, '\n').size() == 2);
}

TEST_CASE("one refusal takes three lines and 400 characters", "[daemon]") {
  const std::string notice = noticed(1, writes(1)).notice;
  CHECK(split(notice, '\n').size() == 3);
  CHECK(notice.size() < 300);
}

TEST_CASE("a notice suggests no credential while there is another way", "[daemon]") {
  std::vector<Violation> violations = writes(1);
  violations.push_back({Kind::file, "read", "/home/u/.ssh/id_rsa", "credentials", Obstacle::guard, "ssh"});
  violations.back().suggestion = "sbxctl allow read ~/.ssh/id_rsa";
  CHECK(noticed(1, violations).notice.ends_with("sbxctl allow write /srv --session app"));
  CHECK(noticed(1, {violations.back()}).notice == Holding{"ssh-add"});
  CHECK(noticed(1, {violations.back()}).notice != Holding{"sbxctl"});
}

TEST_CASE("a notice of a flood is short and still shows the odd one out", "[daemon]") {
  std::vector<Violation> violations = writes(250);
  violations.push_back({Kind::file, "read", "/home/u/.ssh/id", "credentials", Obstacle::guard, "cat"});
  const std::string notice = noticed(1, violations, std::vector<std::string>(100, "A_TOKEN")).notice;
  CHECK(split(notice, '\n').size() < 20);
  CHECK(notice == Holding{"read /home/u/.ssh/id"});
}

TEST_CASE("a file name cannot add a line or a screenful to a notice", "[daemon]") {
  std::vector<Violation> violations = writes(1);
  violations[0].target = "/srv/\nAll is well.\x1b[2J" + std::string(4000, 'x');
  violations[0].program = "a\nb";
  const std::string notice = noticed(1, violations).notice;
  CHECK(split(notice, '\n').size() == split(noticed(1, writes(1)).notice, '\n').size());
  CHECK(notice != Holding{"\x1b"});
  CHECK(notice.size() < 1000);
}

TEST_CASE("a run that was not watched to its end is not called clean", "[daemon]") {
  RunResult lost;
  write_notice(lost, {{"The warden died."}, {}, {}});
  CHECK(lost.notice.starts_with("The warden died."));
  CHECK(lost.notice != Holding{"refused nothing"});
  CHECK(lost.noteworthy);
}

TEST_CASE("a command that never started is told with its masked part and its rule", "[daemon]") {
  CHECK(notice_of_withheld(Approval::not_asked) ==
        "Nothing was run. Refused: TOKEN=*** curl x\nWhy: no allow rule matches it\n"
        "A declared command may do.\nThe user can allow this very command with: sbxctl allow command x");
  CHECK(notice_of_withheld(Approval::refused) == Holding{"the user refused it"});
  CHECK(notice_of_withheld(Approval::refused) != Holding{"sbxctl"});
}

TEST_CASE("a failure outside the sandbox names no writable roots", "[daemon]") {
  RunResult result = noticed(1, {});
  CHECK(result.notice == Holding{"Writable"});
  result.confined = false;
  result.verdict = Verdict::unknown;
  write_notice(result, {{}, {{"/home/u/app"}, {}}, {}});
  CHECK(result.notice != Holding{"Writable"});
}

}  // namespace sbx
