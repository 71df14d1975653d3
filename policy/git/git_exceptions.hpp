#pragma once

#include <cstdint>
#include <string_view>

#include "policy/files/file_rules.hpp"

// What git itself must be able to do among the files that are guarded because git obeys them.
namespace sbx {

/// The origin of those guards.
constexpr std::string_view git_guard_origin = "git's hooks and configuration";
/// Beside a configuration file, and guarded like it: where the gate prepares the next one.
constexpr std::string_view git_config_draft = "config.sbx";

enum class GitFile : std::uint8_t {
  other,
  configuration,   ///< May be replaced if only harmless keys differ, and have its execute bit toggled.
  hooks_folder,    ///< May be made.
  sample_hook,     ///< May be made and removed.
  common_pointer,  ///< A work tree's `commondir`. May be removed, and made with the one right content.
  back_pointer,    ///< A work tree's `gitdir`. May be made and removed.
  new_work_tree,  ///< The `.git` file of a work tree that was not there when the session opened. May be made.
};

/// `other` unless git's guards alone stand in the way of `access` to this real path.
GitFile guarded_git_file(const FileRules& rules, const std::string& path, Access access);

}  // namespace sbx
