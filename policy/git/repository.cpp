#include "policy/git/repository.hpp"

#include "policy/git/git_config.hpp"
#include "policy/git/git_directory.hpp"
#include "policy/path.hpp"

namespace sbx {
namespace {

/// Whether the configuration of a submodule's git directory names `tree` as its work tree.
bool is_configured_for(const Disk& disk, const std::string& directory, const std::string& tree) {
  std::string named;
  for (const GitSetting& setting : skim_git_config(git_file_text(disk, directory + "/config"))) {
    if (setting.name() == "core.worktree") named = setting.value.value_or("");
  }
  return !named.empty() && follow_links(disk, absolute_path(directory, named)).target == tree;
}

}  // namespace

std::string default_workspace(const Disk& disk, const std::string& directory, const std::string& home) {
  for (std::string tree = directory; !is_within(home, tree); tree = parent_path(tree)) {
    if (disk.exists(child_path(tree, ".git"))) return tree;
  }
  return directory;
}

namespace {

std::vector<std::string> work_trees_of(const Disk& disk, const std::string& common) {
  constexpr std::size_t most = 64;
  std::vector<std::string> trees;
  if (base_name(common) == ".git") trees.push_back(parent_path(common));
  for (const std::string& name : disk.subdirectories(common + "/worktrees", most)) {
    const auto entry = pointer_in(disk, child_path(common + "/worktrees", name) + "/gitdir");
    if (entry && base_name(*entry) == ".git") trees.push_back(parent_path(*entry));
  }
  return trees;
}

}  // namespace

GitLayout find_git_layout(const Disk& disk, const std::string& workspace) {
  const std::string entry = child_path(workspace, ".git");
  const auto directory = disk.link_target(entry) ? std::nullopt : git_directory_of(disk, workspace);
  if (!directory) return {};
  if (*directory == entry) return {entry, {}, "", work_trees_of(disk, entry)};
  // Anyone can write a `.git` file, so the directory must point back.
  const std::string common = common_directory_of(disk, *directory);
  const bool is_linked = common != *directory;
  const bool points_back = is_linked ? parent_path(*directory) == common + "/worktrees" &&
                                           pointer_in(disk, *directory + "/gitdir") == entry
                                     : is_configured_for(disk, common, workspace);
  if (!points_back || !disk.exists(common + "/HEAD") || !disk.is_directory(common + "/objects")) return {};
  return {common, is_within(common, workspace) ? std::vector<std::string>() : std::vector{common},
          is_linked ? *directory : "", work_trees_of(disk, common)};
}

}  // namespace sbx
