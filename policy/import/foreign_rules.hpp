#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "policy/import/draft.hpp"

// Paths and hosts in other tools' spelling. What sbx cannot spell is left out of an allow list, so that no
// mistake here gives access.
namespace sbx::importing {

enum class PathSyntax : std::uint8_t {
  literal,  ///< Only a leading `~` is special.
  globs,    ///< sandbox-runtime's: `$`, `\` and braces are plain, and any `**` crosses directories.
  globs_and_variables,  ///< The same, trimmed, with `$VAR` and `${VAR}`.
  gitignore             ///< As `globs`, but a backslash escapes.
};

/// Adds `path` to the list `setting`. Errors and notes name `source`.
void add_path(Draft& draft, const std::string& setting, const JsonNode& source, std::string path,
              PathSyntax syntax);
/// An entry may also be `{"path": ..., "literal": true}`.
void add_paths(Draft& draft, const std::string& setting, const JsonNode& list, PathSyntax syntax);
/// A value that may be one string or a list of them.
std::vector<std::string> one_or_more(const JsonNode& node);

void add_host(Draft& draft, const std::string& setting, const JsonNode& source, const std::string& host);

}  // namespace sbx::importing
