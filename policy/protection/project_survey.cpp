#include "policy/protection/project_survey.hpp"

#include <algorithm>
#include <deque>

#include "policy/catalogue/catalogue.hpp"
#include "policy/files/name_set.hpp"
#include "policy/files/rule_path.hpp"
#include "policy/git/git_config.hpp"
#include "policy/git/git_directory.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

constexpr std::size_t most_surveyed = 2000;

std::vector<std::string> named_at(const Disk& disk, const Protection& protection, const std::string& tree) {
  const auto directory = git_directory_of(disk, tree);
  if (!directory) return {};
  NamedPaths named = NamedPaths::of(disk, protection.git_configs, protection.home);
  named.add_repository(disk, *directory, protection.home);
  return named.seen_from(disk, tree);
}

void add_repository(const Disk& disk, const std::string& home, const std::string& tree,
                    ProjectSurvey& survey) {
  survey.trees.push_back(tree);
  const auto directory = git_directory_of(disk, tree);
  if (!directory) return;
  NamedPaths named;
  named.add_repository(disk, *directory, home);
  for (std::string& path : named.seen_from(disk, tree)) {
    if (!is_within(path, tree)) survey.pointed_at.push_back(std::move(path));
  }
  const std::string common = common_directory_of(disk, *directory);
  for (const char* name : {"/config", "/hooks"}) {
    if (disk.link_target(common + name)) survey.pointed_at.push_back(common + name);
  }
}

/// They may lie deeper than the search goes.
void add_submodules(const Disk& disk, const std::string& home, ProjectSurvey& survey) {
  for (std::size_t next = 0; next < std::min(survey.trees.size(), most_surveyed); ++next) {
    const std::string above = survey.trees[next];
    for (const GitSetting& setting : skim_git_config(git_file_text(disk, above + "/.gitmodules"))) {
      if (setting.key != "path" || survey.trees.size() >= 2 * most_surveyed) continue;
      const std::string tree = follow_links(disk, absolute_path(above, setting.value.value_or(""))).target;
      if (is_within(tree, above) && disk.exists(tree + "/.git") && !contains(survey.trees, tree))
        add_repository(disk, home, tree, survey);
    }
  }
}

}  // namespace

ProjectSurvey survey_project(const Disk& disk, const std::string& workspace, const std::string& home) {
  constexpr int deepest = 3;
  const NameSet names(catalogue().project);
  const NameSet dependencies(catalogue().dependency_folders);
  const NameSet work_trees(catalogue().work_trees);
  const std::size_t root = components_of(workspace).size();
  ProjectSurvey survey;
  std::deque<std::pair<std::string, int>> pending{{workspace, 0}};
  for (std::size_t seen = 0; !pending.empty() && seen < most_surveyed; ++seen, pending.pop_front()) {
    const auto& [folder, level] = pending.front();
    if (level == 0 || disk.exists(folder + "/.git")) add_repository(disk, home, folder, survey);
    if (level == deepest) continue;
    for (const std::string& name : disk.links(folder, most_surveyed)) {
      const std::string link = child_path(folder, name);
      const Components path = components_of(link);
      // Instructions for a model are no code, and one file often serves several agents.
      if (names.find(path, root) && !name.ends_with(".md") && !name.ends_with(".mdc"))
        survey.pointed_at.push_back(link);
    }
    for (const std::string& name : disk.subdirectories(folder, most_surveyed)) {
      const std::string child = child_path(folder, name);
      const Components path = components_of(child);
      if (name != ".git" && !dependencies.ends(path) && !work_trees.ends(path))
        pending.emplace_back(child, level + 1);
    }
  }
  add_submodules(disk, home, survey);
  // A link to the project itself must not freeze it.
  std::erase_if(survey.pointed_at, [&](const std::string& path) {
    return is_within(workspace, follow_links(disk, path).target);
  });
  return survey;
}

std::vector<FileRule> rules_without_gate(const Disk& disk, const Protection& protection,
                                         const ProjectSurvey& survey) {
  std::vector<FileRule> rules;
  const auto add = [&](const std::string& pattern, const char* origin) {
    const FileRule rule{pattern, Effect::deny, Access::write, Rank::code, Layer::profile, origin};
    try {
      append(rules, resolve_denial(disk, rule));
    } catch (const PolicyError&) {
      rules.push_back(rule);
    }
  };
  for (const std::string& name : protection.project_names)
    add(child_path(escape_wildcards(protection.workspace), name), code_origin);
  std::vector<std::string> done;
  for (const std::string& tree : survey.trees) {
    const std::string entry = child_path(tree, ".git");
    const std::string directory = git_directory_of(disk, tree).value_or(entry);
    if (directory != entry) add(escape_wildcards(entry), git_origin);
    for (const std::string& path : named_at(disk, protection, tree)) add(escape_wildcards(path), git_origin);
    const std::string common = escape_wildcards(common_directory_of(disk, directory));
    if (contains(done, common)) continue;
    done.push_back(common);
    for (const char* name : {"hooks", "config", "config.worktree", "commondir"}) {
      for (const char* folder : {"/", "/worktrees/*/"}) add(common + folder + name, git_origin);
    }
    add(common + "/worktrees/*/gitdir", git_origin);
    for (const char* name : {"/modules/**/hooks", "/modules/**/config"}) add(common + name, git_origin);
  }
  return rules;
}

}  // namespace sbx
