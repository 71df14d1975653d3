#pragma once

#include <string>
#include <vector>

#include "policy/files/disk.hpp"

namespace sbx {

/// The enclosing git work tree, else `directory`. A work tree that holds `home` does not count.
std::string default_workspace(const Disk& disk, const std::string& directory, const std::string& home);

/// What git means for the policy of one workspace.
struct GitLayout {
  /// The directory that all work trees of the workspace's repository share; empty if there is none.
  std::string common_directory;
  /// Git directories outside the workspace that point back at it.
  std::vector<std::string> own_directories;
  /// If the workspace is a linked work tree: its own part of the common directory.
  std::string work_tree_directory;
  /// Where the repository says that its work trees are. Commands can write that, so it may only narrow.
  std::vector<std::string> work_trees{};
};

GitLayout find_git_layout(const Disk& disk, const std::string& workspace);

}  // namespace sbx
