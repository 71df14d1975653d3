#include "policy/pasted_text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstddef>

#include "policy/text.hpp"

namespace sbx {

namespace {

bool is_odd_space(char32_t code) {
  return code == 0xa0 || code == 0x1680 || (code >= 0x2000 && code <= 0x200a) || code == 0x202f ||
         code == 0x205f || code == 0x3000;
}

bool is_odd_blank(char32_t code) { return is_odd_space(code) || (code >= 0x80 && is_invisible(code)); }

}  // namespace

std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const Character next = first_character(text);
    if (!next.valid || !is_odd_blank(next.code)) plain += text.substr(0, next.size);
    if (next.valid && is_odd_space(next.code)) plain += ' ';
    text.remove_prefix(next.size);
  }
  return plain;
}

std::string flaw_in_denied_path(std::string_view pattern) {
  if (pattern.starts_with('!'))
    return "! makes no exception here; write an allow rule for it, or ./! if the name starts so";
  if ((pattern.starts_with("Read(") || pattern.starts_with("Edit(")) && pattern.ends_with(')'))
    return "this is a rule of Claude Code; write the path alone, or convert that file with `sbxctl policy "
           "import`";
  bool is_escaped = false;
  for (std::string_view rest = pattern; !rest.empty();) {
    const Character next = first_character(rest);
    const bool is_at_an_end = rest.size() == pattern.size() || rest.size() == next.size;
    if (is_at_an_end && next.valid && is_odd_blank(next.code))
      return "begins or ends with a no-break space or an invisible character; remove it";
    if (is_escaped && std::isalnum(static_cast<unsigned char>(rest.front())) != 0)
      return "a backslash only escapes a wildcard; separate folders with /";
    is_escaped = !is_escaped && next.code == '\\';
    rest.remove_prefix(next.size);
  }
  return "";
}

std::string flaw_in_denied_variable(std::string_view pattern) {
  if (with_plain_spaces(pattern) == pattern && pattern.find_first_of(" \t=$,") == std::string_view::npos)
    return "";
  return "no variable has such a name; write one name or pattern, without blanks, $ or a value";
}

std::string flaw_in_denied_command(std::string_view rule) {
  const auto has = [&](const char* part) { return rule.find(part) != std::string_view::npos; };
  if (rule.find_first_of("'\"") != std::string_view::npos) return "";
  if (!std::ranges::any_of(std::array{" \u2013", " \u2014", " \u2212", " \u2018", " \u201c"}, has)) return "";
  return "a word begins with a typographic dash or quote; type - or ', or put the word in quotes if it is "
         "meant";
}

}  // namespace sbx
