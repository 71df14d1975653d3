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
  /// Patterns for the hooks, the configuration and the files that point git at another directory.
  std::vector<std::string> guarded;
  /// Patterns for the hooks' folder and the included files that a configuration names.
  std::vector<std::string> configured;
  /// If the workspace is a linked work tree: its own part of the common directory.
  std::string work_tree_directory;
  /// Folders of submodules' branches, whose names may be `config` or `hooks`.
  std::vector<std::string> branch_folders;
};

/// Looks at the workspace's repository, and for others within three levels and 2,000 directories.
GitLayout find_git_layout(const Disk& disk, const std::string& workspace);

}  // namespace sbx
