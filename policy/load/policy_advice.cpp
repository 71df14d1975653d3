#include "policy/load/policy_advice.hpp"

#include "policy/path.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

struct Sample {
  std::string fixed = "/";  ///< The part before the first wildcard.
  std::string match = "/";  ///< A path that the pattern most likely matches.
};

Sample sample_of(std::string_view pattern) {
  Sample sample;
  for (auto name = take_component(pattern); !name.empty(); name = take_component(pattern)) {
    const bool still_fixed = sample.fixed == sample.match && !has_wildcard(name);
    // A pattern matches its own spelling.
    sample.match =
        child_path(sample.match, has_wildcard(name) ? std::string(name) : unescape_wildcards(name));
    if (still_fixed) sample.fixed = sample.match;
  }
  return sample;
}

/// The rule that beats it on every rung on which it has a say; null if there is none.
const FileRule* conqueror_of(const FileRule& rule, const FileRules::Place& place) {
  const FileRule* winner = nullptr;
  for (const Access access : {Access::read, Access::write, Access::remove}) {
    if (!rule.concerns(access) || access < rule.access) continue;
    const Decision decision = place.decide(access);
    if (decision.allowed == (rule.effect == Effect::allow)) return nullptr;
    winner = decision.rule;
  }
  return rule.effect == Effect::allow && rule.access != Access::read && place.decide(Access::write).allowed
             ? nullptr
             : winner;
}

}  // namespace

std::vector<std::string> advise_on(const Policy& policy, const Disk& disk) {
  std::vector<std::string> warnings;
  for (const FileRule& rule : policy.files.list()) {
    if (rule.layer == Layer::profile || rule.layer >= Layer::grant) continue;
    const Sample sample = sample_of(rule.pattern);
    const std::string start = rule.origin + ": " + rule.key() + " " + rule.pattern;
    if (const FileRule* winner = conqueror_of(rule, policy.files.at(sample.match))) {
      warnings.push_back(printable(start + " can never win, because of " + winner->describe()));
    }
    if (!disk.exists(sample.fixed))
      warnings.push_back(
          printable(start + ": " + sample.fixed + " does not exist; the rule holds if it is made"));
  }
  return warnings;
}

}  // namespace sbx
