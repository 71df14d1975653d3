#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/authoring/json_text.hpp"

namespace sbx {

/// Items for a policy's lists, as JSON text, by section and key.
using Additions = std::map<std::string, std::map<std::string, std::vector<std::string>>>;

struct PolicyPatch {
  std::string text;  ///< The file afterwards.
  std::string diff;  ///< Unified; empty if nothing is added.
};

/// Only inserts, so comments and layout stay. `text` is a valid policy, or nothing if `file` is missing.
/// Throws a PolicyError for UTF-16, which has no lines for `patch`.
PolicyPatch add_to_policy(const std::optional<std::string>& text, const std::string& file,
                          const Additions& additions);

/// The same for `"approvals": {"dialog": true}`. The diff is empty if the policy has that key already.
PolicyPatch turn_on_dialogs(const std::optional<std::string>& text, const std::string& file);

}  // namespace sbx
