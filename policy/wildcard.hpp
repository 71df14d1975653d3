#pragma once

#include <string>
#include <string_view>
#include <vector>

// Patterns for one name: `*`, `?` and `[...]`, with a backslash before a character that means itself.
namespace sbx {

bool has_wildcard(std::string_view pattern);
/// A pattern that matches only `text`.
std::string escape_wildcards(std::string_view text);
std::string unescape_wildcards(std::string_view pattern);
/// A pattern also matches its own spelling, so that a rule for `app/[id]` covers the folder of that name.
bool wildcard_matches(std::string_view pattern, std::string_view name);
bool matches_any(const std::vector<std::string>& patterns, std::string_view name);

}  // namespace sbx
