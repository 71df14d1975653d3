#pragma once

#include <string>
#include <vector>

#include "policy/json/json_node.hpp"

// Other sandboxes' settings as a version-1 policy. Nothing here looks at the disk.
namespace sbx {

struct Imported {
  std::string format;  ///< The tool whose settings these were.
  std::string policy;  ///< Commented JSON text.
  /// Each setting with no equivalent, and each place where ours is wider or narrower. One printable line
  /// each.
  std::vector<std::string> notes;
};

/// Recognises the format. Throws a PolicyError for an unknown format or key, a wrong type, or a
/// restriction that sbx cannot keep.
Imported import_policy(const JsonNode& root);

/// The tool whose settings these are, by keys that sbx's own policies lack; empty if there is none.
std::string other_tool_of(const JsonNode& root);

/// Whether it has no `version`, and all the keys that sandbox-runtime requires.
bool is_srt_settings(const JsonNode& root);

/// For a file that is used as it is, so that nobody reads the notes.
Imported import_srt_settings(const JsonNode& root);

}  // namespace sbx
