#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sbx {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

struct Character {
  char32_t code;
  std::size_t size;
  bool valid;  ///< If not, `code` is the one byte that is no UTF-8.
};

/// The first character of a text that is not empty.
Character first_character(std::string_view text);
bool is_utf8(std::string_view text);
void append_utf8(std::string& text, char32_t code);

/// Whether it is a control character, or one that hides or reorders text.
bool is_invisible(char32_t code);
std::string json_escape(char32_t code);
/// Invisible characters are escaped, so that what a person reviews is what the file says.
std::string json_string(std::string_view text);
/// One line that is safe on a terminal: control, direction and invalid characters appear as escapes.
std::string printable(std::string_view text);
/// `printable`, with the middle left out beyond `limit` bytes.
std::string printable(std::string_view text, std::size_t limit);
/// One shell word, on one printable line, that stands for exactly these bytes.
std::string shell_word(std::string_view text);
std::string shell_line(const std::vector<std::string>& words);

std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::vector<std::string> split(std::string_view text, char separator);
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
/// "1 file", "2 files".
std::string counted(std::uint64_t count, std::string_view noun);
/// The choice with the fewest edits from `word`.
std::string nearest(std::string_view word, const std::vector<std::string>& choices);

/// Nothing unless the whole text is a number that fits.
template <typename Number>
std::optional<Number> parse_number(std::string_view text, int base = 10) {
  Number number{};
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number, base);
  return error == std::errc() && stop == text.end() ? std::optional(number) : std::nullopt;
}

/// A hash that is the same in every release (FNV-1a). It does not resist an adversary.
std::uint64_t stable_hash(std::string_view text);
std::string hexadecimal(std::uint64_t value, int digits);

template <typename Parts = std::initializer_list<std::string_view>>
bool holds_one_of(std::string_view text, const Parts& parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

}  // namespace sbx
