#include "platform/seatbelt/protected_names.hpp"

#include <cstddef>
#include <map>
#include <string_view>
#include "policy/files/name_set.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/wildcard.hpp"

namespace sbx::seatbelt {
namespace {

Filters at_any_depth(const Protection& protection, const std::vector<std::string>& names, Effect effect) {
  const std::string root = escape_wildcards(protection.workspace);
  std::vector<PathPattern> patterns;
  for (const std::string& name : names) {
    patterns.push_back(PathPattern::of(child_path(root, "**/" + name)));
    patterns.back().settled = components_of(root).size();
  }
  return path_filters(patterns, Extent::tree, effect);
}

/// Protection yields to a rule that opens a protected path by its very name.
Filters opened_by_name(const Confinement& confinement, const std::vector<std::string>& names) {
  const NameSet set(names);
  std::vector<PathPattern> opened;
  for (const FileRule& rule : confinement.files.list()) {
    if (rule.effect == Effect::allow && rule.concerns(Access::write) && !has_wildcard(rule.pattern) &&
        rule.layer != Layer::profile && set.find(components_of(rule.pattern)))
      opened.push_back(PathPattern::of(rule.pattern));
  }
  return path_filters(opened, Extent::tree, Effect::allow);
}

}  // namespace

Filters protected_names(const Confinement& confinement) {
  const Protection& protection = confinement.protection;
  if (protection.workspace.empty() || !confinement.files.decide(protection.workspace, Access::write).allowed)
    return {};
  const std::vector<std::string> gits{".git/config", ".git/config.worktree", ".git/hooks", ".git/commondir"};
  Filters free = opened_by_name(confinement, protection.project_names);
  append(free, at_any_depth(protection, protection.dependency_folders, Effect::allow));
  return {except(any_of(at_any_depth(protection, protection.project_names, Effect::deny)), free),
          except(any_of(at_any_depth(protection, gits, Effect::deny)), opened_by_name(confinement, gits))};
}

void fold_repositories(Confinement& confinement) {
  // A rule on one repository also keeps the folders above it in place, so a few stay as they are.
  constexpr std::size_t most_unfolded = 48;
  constexpr std::string_view git = "/.git/";
  const std::string root = escape_wildcards(confinement.protection.workspace);
  std::vector<FileRule> kept;
  std::map<std::string, FileRule> folded;
  for (const FileRule& rule : confinement.files.list()) {
    const std::size_t at = rule.pattern.find(git, root.size());
    const std::string rest = at == std::string::npos ? "" : rule.pattern.substr(at + git.size());
    const bool is_module = rest.starts_with("modules/");
    if (rule.origin != git_origin || rule.effect != Effect::deny || rest.empty() || root.empty() ||
        !is_within(rule.pattern, root) || (at == root.size() && !is_module)) {
      kept.push_back(rule);
    } else {
      folded.emplace(is_module ? child_path("modules/**", base_name(rest)) : rest, rule);
    }
  }
  if (confinement.files.list().size() - kept.size() <= most_unfolded) return;
  for (auto& [rest, rule] : folded) {
    rule.pattern = child_path(root + "/**/.git", rest);
    kept.push_back(std::move(rule));
  }
  confinement.files = FileRules(std::move(kept));
}

void drop_rules_on_names(Confinement& confinement) {
  const std::string root = escape_wildcards(confinement.protection.workspace);
  std::vector<FileRule> rules = confinement.files.list();
  std::erase_if(rules, [&](const FileRule& rule) {
    return rule.origin == code_origin && parent_path(rule.pattern) == root &&
           contains(confinement.protection.project_names, base_name(rule.pattern));
  });
  confinement.files = FileRules(std::move(rules));
}

}  // namespace sbx::seatbelt
