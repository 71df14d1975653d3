#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "policy/files/disk.hpp"
#include "policy/files/file_rules.hpp"
#include "policy/files/name_set.hpp"
#include "policy/git/git_directory.hpp"
#include "policy/protection/protection.hpp"
#include "policy/violation/violation.hpp"

namespace sbx {

/// A path that something outside the sandbox would run or obey.
struct ProtectedPath {
  enum class Kind : std::uint8_t {
    project_file,  ///< By the catalogue, by a rule on code that runs later, or because git names it.
    git_config,
    git_hook,
    git_pointer,  ///< A `.git` that is no directory.
    git_common,   ///< A work tree's `commondir`.
    git_back,     ///< A work tree's `gitdir`.
    git_remote,   ///< A remote in one of git's old formats.
    cache_entry,
  };

  Kind kind;
  std::string root;    ///< The protected name itself, at or above the path.
  std::string holder;  ///< The folder to which it belongs.
  std::string origin;

  [[nodiscard]] bool is_gits() const { return kind != Kind::project_file && kind != Kind::cache_entry; }
  /// The rule that would say the same.
  [[nodiscard]] FileRule rule() const;
};

Violation protection_violation(const std::string& path, Access access, const ProtectedPath& found);

/// A `Protection`, ready for look-ups.
struct ProtectedNames {
  explicit ProtectedNames(Protection settings);

  Protection protection;
  NameSet project;
  NameSet dependencies;
  NameSet work_trees;
  std::map<std::string, FileRules> cache_entries;
};

/// Finds what is protected, in one state of the disk. It remembers what repositories name, so it should be
/// short-lived, and it is for one thread at a time.
class Protector {
 public:
  Protector(const ProtectedNames& names, const FileRules& rules, const Disk& disk,
            const Provenance& provenance)
      : names_(names), rules_(rules), disk_(disk), provenance_(provenance) {}

  /// The same for another state of the disk.
  [[nodiscard]] Protector on(const Disk& disk, const Provenance& provenance) const {
    return {names_, rules_, disk, provenance};
  }

  /// What protects a real path against being written. Nothing if the path is free, and also if an ordinary
  /// rule refuses it anyway.
  std::optional<ProtectedPath> find(const std::string& path);
  /// Whether a protected name can lie behind this one, so that a link here would lead it elsewhere.
  bool is_on_the_way(const std::string& path);
  /// Whether it may go along with its folder, because commands made that.
  [[nodiscard]] bool is_disposable(const ProtectedPath& found) const;
  /// Whether the path is in a temporary directory or the like, outside the workspace.
  [[nodiscard]] bool is_scratch(const std::string& path) const;
  /// Whether commands may do anything with what belongs to this folder.
  [[nodiscard]] bool is_free(const std::string& folder) const;
  /// Whether that also holds for all below it.
  [[nodiscard]] bool is_sandbox_own(const std::string& folder) const;
  /// Whether it is at or below a dependency folder or a cache, where the catalogue's names mean nothing.
  [[nodiscard]] bool is_dependency(const std::string& path) const;
  /// Whether it is exactly an entry of an add-only cache.
  [[nodiscard]] bool is_cache_entry(const std::string& path) const;
  /// Whether a later decision may ask if a command made this.
  [[nodiscard]] bool is_worth_remembering(const std::string& path, bool is_directory) const;
  /// What the repository at this work tree would name, if its git directory were that one.
  [[nodiscard]] std::vector<std::string> named_from(const std::string& tree,
                                                    const std::string& directory) const;

  [[nodiscard]] const Protection& protection() const { return names_.protection; }
  [[nodiscard]] const FileRules& rules() const { return rules_; }
  [[nodiscard]] const Disk& disk() const { return disk_; }
  [[nodiscard]] const Provenance& provenance() const { return provenance_; }

 private:
  [[nodiscard]] std::optional<ProtectedPath> in_git_directory(const Components& path) const;
  [[nodiscard]] std::optional<ProtectedPath> by_name(const Components& path, std::size_t opened) const;
  [[nodiscard]] std::optional<ProtectedPath> in_cache(const std::string& path) const;
  /// Those of the add-only cache that holds the path; null if none does.
  [[nodiscard]] const FileRules* entries_around(const std::string& path) const;
  [[nodiscard]] bool is_in_dependencies(const Components& path, std::size_t before) const;
  [[nodiscard]] const NamedPaths& named_by_user() const;
  [[nodiscard]] std::vector<std::string> named_at(const std::string& folder) const;
  /// The first path that a repository above this one names and that passes the test.
  template <typename Test>
  std::optional<ProtectedPath> named_above(const std::string& path, Test test);

  const ProtectedNames& names_;
  const FileRules& rules_;
  const Disk& disk_;
  const Provenance& provenance_;
  mutable std::optional<NamedPaths> named_by_user_;
  std::map<std::string, std::vector<std::string>> named_;  ///< By the folder whose repository names them.
};

}  // namespace sbx
