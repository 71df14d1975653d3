#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace sbx {

enum class Quoting : std::uint8_t { none, single, twofold, dollar, document };

enum class Mark : std::uint8_t {
  unread,
  kept,  ///< Shown, and no secret starts here.
  masked,
  assigned,  ///< Masked, in an assignment that no shell reads a second time.
};

/// What masking has learnt about each byte of a text. Positions past the end are valid and hold nothing.
struct SecretMarks {
  explicit SecretMarks(std::string_view whole);

  char at(std::size_t index) const { return index < text.size() ? text[index] : '\0'; }
  std::string_view from(std::size_t index) const { return text.substr(std::min(index, text.size())); }
  Quoting quoting_at(std::size_t index) const { return quoting[std::min(index, text.size())]; }
  bool is_unread(std::size_t index) const { return index < text.size() && marks[index] == Mark::unread; }
  bool is_masked(std::size_t index) const { return index < text.size() && marks[index] >= Mark::masked; }
  /// Marks those in the range that are unread.
  void set(std::size_t begin, std::size_t end, Mark mark);
  /// The first reason wins.
  void obscure(std::string_view reason);

  template <typename Predicate>
  std::size_t skip(std::size_t index, Predicate predicate) const {
    while (index < text.size() && predicate(text[index])) ++index;
    return index;
  }

  std::string_view text;
  std::vector<Quoting> quoting;  ///< In force before each byte, for the outermost shell.
  std::size_t sure_until;        ///< Past this, syntax that we do not follow may have made `quoting` wrong.
  std::vector<Mark> marks;
  std::unordered_set<std::string_view> variables;  ///< Whose values are masked.
  std::string_view obscures;
  std::size_t lookahead;  ///< How many more bytes searches for a closing quote or bracket may read.
};

constexpr bool is_among(char letter, std::string_view letters) {
  return std::ranges::find(letters, letter) != letters.end();
}

namespace ascii {

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_upper(char letter) { return letter >= 'A' && letter <= 'Z'; }
constexpr bool is_lower(char letter) { return letter >= 'a' && letter <= 'z'; }
constexpr bool is_letter(char letter) { return is_upper(letter) || is_lower(letter); }
constexpr bool is_identifier(char letter) { return is_letter(letter) || is_digit(letter) || letter == '_'; }
constexpr bool is_name(char letter) { return is_identifier(letter) || letter == '-'; }
constexpr bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }
constexpr bool is_quote(char letter) { return letter == '\'' || letter == '"'; }
constexpr bool ends_word(char letter) { return !is_name(letter) && is_among(letter, " \t\r\n;|&<>()`"); }

}  // namespace ascii
}  // namespace sbx
