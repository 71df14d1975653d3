#include "policy/load/protection_layers.hpp"

#include "policy/catalogue/catalogue.hpp"
#include "policy/files/rule_path.hpp"
#include "policy/load/profiles.hpp"
#include "policy/path.hpp"
#include "policy/wildcard.hpp"

namespace sbx {

std::string own_cache_path(const Setting& setting, const Disk& disk, Policy& policy) {
  const std::string moved = policy.inputs["XDG_CACHE_HOME"] = variable(setting.environment, "XDG_CACHE_HOME");
  return real_entry(disk,
                    child_path(moved.starts_with('/') ? moved : setting.homes.front() + "/.cache", "sbx"));
}

std::vector<FileRule> rules_on_link_targets(const Setting& setting, const Disk& disk) {
  std::vector<std::string> paths = setting.survey.pointed_at;
  // These are looked at before each run, so a link that the user makes during the session counts.
  for (const std::string& name : catalogue().project) {
    std::string path = child_path(setting.workspace, name);
    const std::string target = has_wildcard(name) ? path : follow_links(disk, path).target;
    if (target != path && !is_within(setting.workspace, target)) paths.push_back(std::move(path));
  }
  std::vector<FileRule> rules;
  rules.reserve(paths.size());
  for (const std::string& path : paths)
    rules.push_back(
        {escape_wildcards(path), Effect::deny, Access::write, Rank::code, Layer::profile, code_origin});
  return rules;
}

std::map<std::string, const SettingsFile*> resolve_settings_files(Policy& policy, const Setting& setting,
                                                                  const Disk& disk) {
  std::map<std::string, const SettingsFile*> found;
  for (const std::string& home : setting.homes) {
    for (const SettingsFile& file : catalogue().settings) {
      const ExpandedPath path = expand_path(file.path, {"/", home, &setting.environment, &policy.inputs});
      if (path.unset_variable.empty())
        found.emplace(unescape_wildcards(resolve_pattern(disk, path.pattern).target), &file);
    }
  }
  return found;
}

Protection resolve_protection(Policy& policy, const Setting& setting, const Disk& disk) {
  const Catalogue& tools = catalogue();
  const std::string& home = setting.homes.front();
  const auto expanded = [&](const std::string& written) {
    const ExpandedPath path = expand_path(written, {"/", home, &setting.environment, &policy.inputs});
    return path.unset_variable.empty() ? resolve_pattern(disk, path.pattern).target : "";
  };
  Protection protection{setting.workspace, home, setting.state_directory};
  protection.own_places = {setting.temporary_directory, policy.own_cache, policy.private_home,
                           policy.agent.directory};
  for (const WrittenRule& rule : built_in_list("shared-temp").rules)
    protection.shared_temp.push_back(unescape_wildcards(expanded(rule.path)));
  for (const Cache& cache : tools.caches) {
    if (const std::string pattern =
            cache.entries.empty() || policy.own_cache.empty() ? "" : expanded(cache.path);
        !pattern.empty())
      protection.cache_entries.emplace(pattern, cache.entries);
  }
  for (const char* file : {"/etc/gitconfig", "~/.gitconfig", "~/.config/git/config",
                           "$XDG_CONFIG_HOME/git/config", "$GIT_CONFIG_GLOBAL", "$GIT_CONFIG_SYSTEM"}) {
    // Not its target: git looks for an included file beside the link.
    protection.git_configs.push_back(
        unescape_wildcards(expand_path(file, {"/", home, &setting.environment, &policy.inputs}).pattern));
  }
  std::erase(protection.own_places, "");
  std::erase(protection.git_configs, "");
  protection.project_names = tools.project;
  protection.dependency_folders = tools.dependency_folders;
  protection.work_trees = tools.work_trees;
  return protection;
}

}  // namespace sbx
