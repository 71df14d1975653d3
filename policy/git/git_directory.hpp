#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/files/disk.hpp"

// How git finds a repository, and what that makes it run or obey. Paths are real.

namespace sbx {

/// Whether an entry of this name can turn its folder into a git directory.
bool marks_git_directory(std::string_view name);
/// True wherever git's `is_git_directory` could be, or its `commondir` could lead.
bool is_git_directory(const Disk& disk, const std::string& path);

/// The real path that a one-line file of git's names, after `prefix`.
std::optional<std::string> pointer_in(const Disk& disk, const std::string& file,
                                      std::string_view prefix = "");
/// What the `.git` of a work tree is or points at; nothing if it has none.
std::optional<std::string> git_directory_of(const Disk& disk, const std::string& tree);

struct WorkTree {
  std::string tree;
  std::string directory;  ///< Its git directory.
};
/// The nearest that holds the path.
std::optional<WorkTree> repository_above(const Disk& disk, const std::string& path);

/// Where a git directory has its objects, refs and configuration.
std::string common_directory_of(const Disk& disk, const std::string& directory);
/// The text of one of git's files. It is empty if the file is missing or odd, since git then stops.
std::string git_file_text(const Disk& disk, const std::string& file);

/// The paths that git's configuration names: includes, hooks, and programs that run unasked.
struct NamedPaths {
  /// As they are spelt. Git looks for a relative one in the work tree.
  std::vector<std::string> paths;
  bool is_complete = true;  ///< False if the configuration is too large to be read.
  bool has_credential_helper = false;

  static NamedPaths of(const Disk& disk, const std::vector<std::string>& files, const std::string& home);
  /// Adds those of one file, and of all that it includes.
  void add_file(const Disk& disk, const std::string& file, const std::string& home);
  /// Adds those of a git directory's own files.
  void add_repository(const Disk& disk, const std::string& directory, const std::string& home);
  /// Where they lead from a work tree, with the links on the way. If they are not complete, the tree itself.
  [[nodiscard]] std::vector<std::string> seen_from(const Disk& disk, const std::string& tree) const;
};

}  // namespace sbx
