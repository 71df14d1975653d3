#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "policy/environment.hpp"
#include "policy/files/disk.hpp"
#include "policy/files/file_rule.hpp"

namespace sbx {

/// Takes `$NAME` or `${NAME}` and returns the name; empty, and nothing taken, if the text starts otherwise.
std::string_view take_variable(std::string_view& text);

struct PathContext {
  std::string_view workspace;
  std::string_view home;
  const Environment* environment;
  Environment* used;  ///< Receives each variable that was looked up.
};

struct ExpandedPath {
  std::string pattern;         ///< Absolute.
  std::string unset_variable;  ///< If this is not empty, there is no pattern.
};

/// Fills in `~`, `$VAR` and `${VAR}`, whose values never act as wildcards.
ExpandedPath expand_path(std::string_view written, const PathContext& context);

/// Follows the links in the part of a pattern before its first wildcard. The chain's target is a pattern
/// and its links are plain paths. Throws a PolicyError if `..` comes after a wildcard.
LinkChain resolve_pattern(const Disk& disk, std::string_view pattern);

/// A deny rule on the real path, and one that guards each link on the way to it.
std::vector<FileRule> resolve_denial(const Disk& disk, FileRule rule);

}  // namespace sbx
