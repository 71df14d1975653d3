#include "policy/load/undo_scope.hpp"

#include <algorithm>
#include "policy/files/rule_path.hpp"
#include "policy/load/profiles.hpp"
#include "policy/wildcard.hpp"

namespace sbx {

FileRules undo_scope(Policy& policy, const Setting& setting, const Disk& disk) {
  if (!policy.undo.is_on()) return {};
  std::vector<FileRule> rules;
  const auto add = [&](const std::string& pattern, Effect effect, Layer layer = Layer::profile,
                       const char* origin = "") {
    if (!pattern.empty()) rules.push_back({pattern, effect, Access::write, Rank::ordinary, layer, origin});
  };
  const auto resolved = [&](const std::string& written) {
    const ExpandedPath path = expand_path(
        written, {setting.workspace, setting.homes.front(), &setting.environment, &policy.inputs});
    return path.unset_variable.empty() ? resolve_pattern(disk, path.pattern).target : "";
  };
  for (const char* list : {"shared-temp", caches_origin}) {
    for (const WrittenRule& rule : built_in_list(list).rules) {
      // Under a profile that does not open them, they need no look.
      const bool is_open = std::ranges::any_of(policy.files.list(), [&](const FileRule& one) {
        return one.origin == rule.origin || (one.layer != Layer::profile && one.effect == Effect::allow) ||
               (one.pattern == "/" && one.access != Access::read);
      });
      if (is_open) add(resolved(rule.path), Effect::allow, Layer::profile, list);
    }
  }
  for (const char* system : {"/dev", "/proc", "/sys"}) add(system, Effect::deny);
  add(escape_wildcards(setting.temporary_directory), Effect::deny);
  add(escape_wildcards(policy.own_cache), Effect::deny);
  // Undoing an agent's work must not take its login and its history back.
  if (!policy.agent.directory.empty()) add(escape_wildcards(policy.agent.directory), Effect::deny);
  if (!policy.private_home.empty()) add(escape_wildcards(policy.private_home + "/.cache"), Effect::deny);

  add("/", Effect::allow);
  add(escape_wildcards(setting.homes.front()), Effect::allow);
  add(escape_wildcards(setting.workspace), Effect::allow, Layer::user);
  for (const std::string& directory : setting.git.own_directories)
    add(escape_wildcards(directory), Effect::allow);
  for (const FileRule& rule : policy.files.list()) {
    if (rule.layer != Layer::profile && rule.effect == Effect::allow && rule.access != Access::read &&
        rule.rank == Rank::ordinary)
      add(rule.pattern, Effect::allow);
  }
  for (const std::string& written : policy.undo.exclude) add(resolved(written), Effect::deny, Layer::option);
  return FileRules(std::move(rules));
}

}  // namespace sbx
