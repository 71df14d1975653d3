#pragma once

#include <algorithm>
#include <set>

#include "policy/files/file_rule.hpp"
#include "policy/files/file_rules.hpp"

namespace sbx {

/// `essence` gives a rule without its origin, since lines move and grants are made anew.
template <typename Rule, typename Essence>
bool rules_take_away(const std::vector<Rule>& before, const std::vector<Rule>& after, Essence essence) {
  const auto lacks = [&](const std::vector<Rule>& rules, const std::vector<Rule>& others, Effect effect) {
    std::set<decltype(essence(rules.front()))> present;
    for (const Rule& rule : rules) {
      if (rule.effect == effect) present.insert(essence(rule));
    }
    return std::ranges::any_of(
        others, [&](const Rule& rule) { return rule.effect == effect && !present.contains(essence(rule)); });
  };
  return lacks(after, before, Effect::allow) || lacks(before, after, Effect::deny);
}

/// Whether the second rules may refuse something that the first allow. It errs towards yes.
inline bool takes_away(const FileRules& before, const FileRules& after) {
  return rules_take_away(before.list(), after.list(), [](const FileRule& rule) {
    return std::tuple(std::string_view(rule.pattern), rule.access, rule.rank, rule.layer);
  });
}

}  // namespace sbx
