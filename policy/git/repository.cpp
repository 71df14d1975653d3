#include "policy/git/repository.hpp"

#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "policy/git/git_config.hpp"
#include "policy/git/git_exceptions.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

using std::string_view_literals::operator""sv;

constexpr int search_levels = 3;
constexpr std::size_t search_directories = 2000;
constexpr std::size_t pointer_bytes = 4096;
/// With more linked work trees in one folder, one pattern guards them all, so that they slow no start.
constexpr std::size_t work_trees_named_singly = 8;

/// The file's text, if it is there to be read. Repositories are found by search, so an odd one is no error.
/// A failure of the system is one, or what the file names would go unguarded.
std::string text_of(const Disk& disk, const std::string& file, std::size_t limit) {
  try {
    return disk.read(file, limit).value_or("");
  } catch (const PolicyError&) {
    return "";
  }
}

/// The real path that a one-line file of git's names, after `prefix`.
std::optional<std::string> pointer_in(const Disk& disk, const std::string& file,
                                      std::string_view prefix = "") {
  const std::string text = text_of(disk, file, pointer_bytes);
  if (!text.starts_with(prefix) || text.find('\0') != std::string::npos) return std::nullopt;
  const std::string_view path = trim(std::string_view(text).substr(prefix.size()));
  if (path.empty()) return std::nullopt;
  return follow_links(disk, absolute_path(parent_path(file), path)).target;
}

bool is_git_directory(const Disk& disk, const std::string& path) {
  return disk.exists(path + "/HEAD") && disk.is_directory(path + "/objects");
}

/// The values that a file in git's configuration format has for a key, in any section.
std::vector<std::string> values_in(const Disk& disk, const std::string& file, std::string_view key) {
  std::vector<std::string> values;
  for (const GitSetting& setting :
       parse_git_config(text_of(disk, file, max_git_config_bytes)).value_or(std::vector<GitSetting>())) {
    if (setting.key == key && setting.value && !setting.value->empty()) values.push_back(*setting.value);
  }
  return values;
}

/// Whether the configuration of a submodule's git directory names `tree` as its work tree.
bool configured_for(const Disk& disk, const std::string& directory, const std::string& tree) {
  const std::vector<std::string> trees = values_in(disk, directory + "/config", "worktree");
  return !trees.empty() && follow_links(disk, absolute_path(directory, trees.back())).target == tree;
}

void guard_directory(GitLayout& layout, const std::string& directory) {
  for (const std::string_view entry :
       {"hooks"sv, "config"sv, git_config_draft, "config.worktree"sv, "commondir"sv}) {
    for (const char* folder : {"", "worktrees/*/", "modules/**/"}) {
      layout.guarded.push_back(child_path(escape_wildcards(directory), std::string(folder).append(entry)));
    }
  }
  layout.guarded.push_back(child_path(escape_wildcards(directory), "worktrees/*/gitdir"));
}

void guard_configured(const Disk& disk, GitLayout& layout, const std::string& directory,
                      const std::string& tree) {
  for (const auto& [key, base] : {std::pair{"hookspath", &tree}, std::pair{"path", &directory}}) {
    for (const std::string& value : values_in(disk, directory + "/config", key)) {
      const std::string path = absolute_path(*base, value);
      const std::string target = follow_links(disk, path).target;
      if (!value.starts_with('~') && !is_within(tree, target) && !is_within(target, "/dev"))
        layout.configured.push_back(escape_wildcards(path));
    }
  }
}

/// Guards the repository whose work tree is `tree`, and returns its common directory if that is proven
/// to belong to the tree. A command can write a `.git` file, so the file alone proves nothing.
std::optional<std::string> guard_repository(const Disk& disk, GitLayout& layout, const std::string& tree) {
  const std::string entry = child_path(tree, ".git");
  const auto directory = pointer_in(disk, entry, "gitdir:");
  if (!directory) {
    guard_directory(layout, entry);
    guard_configured(disk, layout, entry, tree);
    return disk.link_target(entry) ? std::nullopt : std::optional(entry);
  }
  layout.guarded.push_back(escape_wildcards(entry));
  const auto common = pointer_in(disk, *directory + "/commondir");
  const bool in_common = common && parent_path(*directory) == *common + "/worktrees";
  if (!in_common) guard_directory(layout, *directory);
  if (!common) {
    return is_git_directory(disk, *directory) && configured_for(disk, *directory, tree) ? directory
                                                                                        : std::nullopt;
  }
  if (*common != layout.common_directory) {
    guard_directory(layout, *common);
    guard_configured(disk, layout, *common, tree);
  }
  const bool points_back =
      in_common && pointer_in(disk, *directory + "/gitdir") == entry && is_git_directory(disk, *common);
  return points_back ? common : std::nullopt;
}

void guard_submodules(const Disk& disk, GitLayout& layout, const std::string& workspace) {
  std::deque<std::string> pending{workspace};
  for (std::size_t seen = 0; !pending.empty(); pending.pop_front()) {
    for (const std::string& path : values_in(disk, child_path(pending.front(), ".gitmodules"), "path")) {
      const std::string tree = follow_links(disk, absolute_path(pending.front(), path)).target;
      if (++seen > search_directories) return;
      // One that is not checked out yet is guarded from the next session on, as any new repository is.
      if (tree == pending.front() || !is_within(tree, pending.front()) || !disk.exists(tree + "/.git"))
        continue;
      const auto directory = guard_repository(disk, layout, tree);
      if (directory && !layout.common_directory.empty() &&
          is_within(*directory, layout.common_directory + "/modules")) {
        for (const char* folder : {"refs", "logs"})
          layout.branch_folders.push_back(child_path(*directory, folder));
      }
      pending.push_back(tree);
    }
  }
}

void guard_nested_repositories(const Disk& disk, GitLayout& layout, const std::string& workspace) {
  std::deque<std::pair<std::string, int>> pending{{workspace, 1}};
  for (std::size_t seen = 0; !pending.empty(); pending.pop_front()) {
    const auto [directory, level] = pending.front();
    for (const std::string& name : disk.subdirectories(directory, search_directories)) {
      if (name == ".git") continue;
      if (++seen > search_directories) return;
      std::string child = child_path(directory, name);
      if (disk.exists(child + "/.git")) guard_repository(disk, layout, child);
      if (level < search_levels && name != "node_modules") pending.emplace_back(std::move(child), level + 1);
    }
  }
}

void fold_work_trees(const Disk& disk, GitLayout& layout) {
  std::map<std::string, std::size_t> in_folder;
  const auto folder_of = [](const std::string& pattern) {
    return pattern.ends_with("/.git") ? parent_path(parent_path(pattern)) : "";
  };
  for (const std::string& pattern : layout.guarded) {
    const auto directory =
        pattern.ends_with("/.git") ? pointer_in(disk, unescape_wildcards(pattern), "gitdir:") : std::nullopt;
    if (directory && base_name(parent_path(*directory)) == "worktrees") ++in_folder[folder_of(pattern)];
  }
  for (const std::string& pattern : layout.guarded) {
    // A whole repository in such a folder would be frozen by the pattern.
    if (pattern.ends_with("/.git/config")) in_folder.erase(folder_of(parent_path(pattern)));
  }
  std::erase_if(in_folder, [](const auto& folder) {
    return folder.first.empty() || folder.second <= work_trees_named_singly;
  });
  std::erase_if(layout.guarded,
                [&](const std::string& pattern) { return in_folder.contains(folder_of(pattern)); });
  for (const auto& [folder, count] : in_folder) layout.guarded.push_back(child_path(folder, "*/.git"));
}

}  // namespace

std::string default_workspace(const Disk& disk, const std::string& directory, const std::string& home) {
  for (std::string tree = directory; !is_within(home, tree); tree = parent_path(tree)) {
    if (disk.exists(child_path(tree, ".git"))) return tree;
  }
  return directory;
}

GitLayout find_git_layout(const Disk& disk, const std::string& workspace) {
  GitLayout layout;
  if (const auto common = guard_repository(disk, layout, workspace); common && disk.exists(*common)) {
    layout.common_directory = *common;
    if (const auto own = pointer_in(disk, workspace + "/.git", "gitdir:"); own && own != common)
      layout.work_tree_directory = *own;
    if (!is_within(*common, workspace)) layout.own_directories.push_back(*common);
  }
  guard_submodules(disk, layout, workspace);
  guard_nested_repositories(disk, layout, workspace);
  fold_work_trees(disk, layout);
  return layout;
}

}  // namespace sbx
