#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sbx {

/// Stands in a word for text that only the run will tell. No argument can hold this byte.
constexpr char gap = '\0';

/// One word of a shell string, as far as it is known before it runs.
struct Word {
  enum class Count : std::uint8_t {
    one,
    alike,  ///< Any number of words that all fit `text`, as from a glob.
    any,    ///< Any words at all, as from an unquoted variable.
  };

  std::string text;  ///< Without quotes and escapes.
  std::string_view source;
  std::vector<std::size_t> active;     ///< Where `text` has an unquoted character of globs or braces.
  std::vector<std::string> variables;  ///< The plain variables that fill gaps.
  Count count = Count::one;
  bool is_opaque = false;    ///< A gap is filled by something other than those or a number.
  bool is_array = false;     ///< `name=(...)`
  bool from_braces = false;  ///< One of the words of `{a,b}`.
  bool has_value = false;    ///< A template's value reaches it.

  [[nodiscard]] bool is_known() const { return text.find(gap) == std::string::npos; }
  /// Whether the run could make of it a word that matches this pattern of `wildcard.hpp`.
  [[nodiscard]] bool may_be(std::string_view pattern) const;
  void add_opaque_gap();
};

using Words = std::span<const Word>;

bool is_digit(char letter);
bool is_name_letter(char letter);
/// The length of the variable's name with which the text begins.
std::size_t name_length(std::string_view text);
std::string_view program_name(std::string_view path);
/// Whether a list of words, with one space between each two, has this one.
bool is_among(std::string_view word, std::string_view list);
/// The length of the `{{name}}` with which the text begins, or 0.
std::size_t placeholder_length(std::string_view text);

}  // namespace sbx
