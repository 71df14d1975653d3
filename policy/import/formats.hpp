#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "policy/import/import.hpp"

// Each format has a file of its own. `import_policy` knows the order in which to try them.
namespace sbx::importing {

bool is_botmux(const JsonNode& root);
bool is_claude_code(const JsonNode& root);
bool is_pi(const JsonNode& root);
bool is_tau(const JsonNode& root);
// Whether it has a key that sbx's own policies lack.
bool has_srts_own_keys(const JsonNode& root);
bool has_taus_own_keys(const JsonNode& root);

Imported import_botmux(const JsonNode& root);
Imported import_claude_code(const JsonNode& root);
Imported import_pi(const JsonNode& root);
Imported import_srt(const JsonNode& root);
Imported import_tau(const JsonNode& root);

inline bool has_any(const JsonNode& node, std::initializer_list<std::string_view> keys) {
  return std::ranges::any_of(keys, [&](std::string_view key) { return node.find(key) != nullptr; });
}

inline const JsonNode* find_in(const JsonNode& root, std::string_view section, std::string_view key) {
  const JsonNode* parent = root.find(section);
  return parent == nullptr ? nullptr : parent->find(key);
}

}  // namespace sbx::importing
