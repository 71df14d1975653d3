#include "policy/wildcard.hpp"

#include <algorithm>
#include <optional>

#include "policy/text.hpp"

namespace sbx {
namespace {

char32_t take_character(std::string_view& text) {
  const Character character = first_character(text);
  text.remove_prefix(character.size);
  return character.code;
}

char32_t take_literal(std::string_view& pattern) {
  if (pattern.size() > 1 && pattern.front() == '\\') pattern.remove_prefix(1);
  return take_character(pattern);
}

/// Takes a `[...]` set and says whether it holds `code`. A bracket that is never closed is no set.
std::optional<bool> take_set(std::string_view& pattern, char32_t code) {
  std::string_view rest = pattern.substr(1);
  const bool negated = rest.starts_with('!') || rest.starts_with('^');
  if (negated) rest.remove_prefix(1);
  bool found = false;
  for (bool first = true; !rest.empty() && (first || rest.front() != ']'); first = false) {
    const char32_t low = take_literal(rest);
    char32_t high = low;
    if (rest.size() > 1 && rest[0] == '-' && rest[1] != ']') {
      rest.remove_prefix(1);
      high = take_literal(rest);
    }
    found = found || (code >= low && code <= high);
  }
  if (rest.empty()) return std::nullopt;
  pattern = rest.substr(1);
  return found != negated;
}

bool take_match(std::string_view& pattern, std::string_view& name) {
  const char32_t code = take_character(name);
  if (pattern.front() == '?') {
    pattern.remove_prefix(1);
    return true;
  }
  if (pattern.front() == '[') {
    if (const auto in_set = take_set(pattern, code)) return *in_set;
  }
  return take_literal(pattern) == code;
}

}  // namespace

bool has_wildcard(std::string_view pattern) {
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '*' || pattern[i] == '?' || pattern[i] == '[') return true;
    if (pattern[i] == '\\') ++i;
  }
  return false;
}

std::string escape_wildcards(std::string_view text) {
  std::string pattern;
  for (const char letter : text) {
    if (letter == '*' || letter == '?' || letter == '[' || letter == '\\') pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

std::string unescape_wildcards(std::string_view pattern) {
  std::string text;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '\\' && i + 1 < pattern.size()) ++i;
    text += pattern[i];
  }
  return text;
}

bool wildcard_matches(std::string_view pattern, std::string_view name) {
  if (pattern == name) return true;
  // Only the last star is ever retried, which bounds the time by the product of the two lengths.
  std::optional<std::string_view> after_star;
  std::string_view unclaimed;
  while (!name.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      after_star = pattern;
      unclaimed = name;
    } else if (pattern.empty() || !take_match(pattern, name)) {
      if (!after_star) return false;
      take_character(unclaimed);
      pattern = *after_star;
      name = unclaimed;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

bool matches_any(const std::vector<std::string>& patterns, std::string_view name) {
  return std::ranges::any_of(patterns, [&](const auto& pattern) { return wildcard_matches(pattern, name); });
}

}  // namespace sbx
