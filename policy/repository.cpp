#include "policy/repository.hpp"

#include <deque>
#include <optional>
#include <utility>

#include "policy/path.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

constexpr int search_levels = 3;
constexpr std::size_t search_directories = 2000;
constexpr std::size_t pointer_bytes = 4096;
constexpr std::size_t config_bytes = 65536;

/// The file's text, if it is there to be read. Repositories are found by search, so an odd one is no error.
std::string text_of(const Disk& disk, const std::string& file, std::size_t limit) {
  try {
    return disk.read(file, limit).value_or("");
  } catch (const std::exception&) {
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
  for (const std::string& line : split(text_of(disk, file, config_bytes), '\n')) {
    const std::size_t equals = line.find('=');
    if (equals == std::string::npos || lower_case(trim(line.substr(0, equals))) != key) continue;
    std::string value(trim(line.substr(equals + 1)));
    std::erase_if(value, [](char letter) { return letter == '"' || letter == '\0'; });
    values.push_back(std::move(value));
  }
  return values;
}

/// Whether the configuration of a submodule's git directory names `tree` as its work tree.
bool configured_for(const Disk& disk, const std::string& directory, const std::string& tree) {
  const std::vector<std::string> trees = values_in(disk, directory + "/config", "worktree");
  return !trees.empty() && follow_links(disk, absolute_path(directory, trees.back())).target == tree;
}

void guard_directory(GitLayout& layout, const std::string& directory) {
  for (const char* entry : {"hooks", "config", "config.worktree", "commondir", "worktrees/*/commondir",
                            "worktrees/*/gitdir", "worktrees/*/config.worktree", "modules/**/hooks",
                            "modules/**/config", "modules/**/config.worktree", "modules/**/commondir"}) {
    layout.guarded.push_back(child_path(escape_wildcards(directory), entry));
  }
}

/// Guards the repository whose work tree is `tree`, and returns its common directory if that is proven
/// to belong to the tree. A command can write a `.git` file, so the file alone proves nothing.
std::optional<std::string> guard_repository(const Disk& disk, GitLayout& layout, const std::string& tree) {
  const std::string entry = child_path(tree, ".git");
  const auto directory = pointer_in(disk, entry, "gitdir:");
  if (!directory) {
    guard_directory(layout, entry);
    return disk.link_target(entry) ? std::nullopt : std::optional(entry);
  }
  layout.guarded.push_back(escape_wildcards(entry));
  guard_directory(layout, *directory);
  const auto common = pointer_in(disk, *directory + "/commondir");
  if (!common) {
    return is_git_directory(disk, *directory) && configured_for(disk, *directory, tree) ? directory
                                                                                        : std::nullopt;
  }
  guard_directory(layout, *common);
  const bool points_back = pointer_in(disk, *directory + "/gitdir") == entry &&
                           parent_path(*directory) == *common + "/worktrees" &&
                           is_git_directory(disk, *common);
  return points_back ? common : std::nullopt;
}

void guard_submodules(const Disk& disk, GitLayout& layout, const std::string& workspace) {
  std::deque<std::string> pending{workspace};
  for (std::size_t seen = 0; !pending.empty(); pending.pop_front()) {
    for (const std::string& path : values_in(disk, child_path(pending.front(), ".gitmodules"), "path")) {
      const std::string tree = follow_links(disk, absolute_path(pending.front(), path)).target;
      if (++seen > search_directories) return;
      if (tree == pending.front() || !is_within(tree, pending.front())) continue;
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
    if (!is_within(*common, workspace)) layout.own_directories.push_back(*common);
  }
  guard_submodules(disk, layout, workspace);
  guard_nested_repositories(disk, layout, workspace);
  return layout;
}

}  // namespace sbx
