// What the command rules add to a run.

#include <stdexcept>

#include "policy/commands/command_rules.hpp"
#include "policy/text.hpp"
#include "tests/bench/benchmark.hpp"
#include "tests/bench/timing.hpp"

namespace sbx::bench {
namespace {

std::vector<CommandRule> rules_starting(const std::string& starts) {
  std::vector<CommandRule> rules;
  for (const std::string& start : split(starts, ','))
    rules.push_back(CommandRule::parse(start + " *", "policy.json"));
  return rules;
}

/// About as many as a team keeps.
CommandRules usual_rules() {
  CommandRules rules;
  rules.filter = {
      CommandMode::gated,
      rules_starting(
          "ls,cat,head,tail,wc,sort,uniq,cut,tr,diff,echo,printf,cd,pwd,mkdir,touch,cp,mv,grep,rg,find,"
          "sed,jq,make,cmake,ninja,ctest,pytest,npm test,npm run,cargo build,cargo test,go build,"
          "go test,git add,git commit,git log,git show,git diff,git status"),
      rules_starting("git push,git reset --hard,npm install,npm publish,docker"),
      rules_starting("sudo,rm -rf,git push --force,curl,wget")};
  return rules;
}

}  // namespace

std::vector<Figure> judging(const Stage& /*stage*/) {
  constexpr int batch = 100;
  const CommandRules rules = usual_rules();
  const auto figure = [&](const char* what, const std::string& text) {
    const Command command = text;
    std::vector<double> samples(101);
    for (double& sample : samples) {
      sample = milliseconds_of([&] {
        for (int round = 0; round < batch; ++round) {
          if (rules.judge(command).deciding.clearance != Clearance::allow)
            throw std::runtime_error("this was not allowed: " + text);
        }
      });
    }
    const double each = median(samples) * 1000 / batch;
    return Figure{what, "", "", quantity(each, 2, "us"), "50 us", standing_of(each < 50)};
  };
  return {figure("one program, 50 rules", "git status --short"),
          figure("four programs, 50 rules",
                 "cd build && CI=1 timeout 60 make -j4 test 2>&1 | grep -v '^warning' | tail -n 20")};
}

}  // namespace sbx::bench
