#include "policy/shell/ansi_quotes.hpp"

#include <charconv>

namespace sbx {
namespace {

std::optional<unsigned> take_number(std::string_view& text, std::size_t most_digits, int base) {
  const std::string_view digits = text.substr(0, most_digits);
  unsigned number = 0;
  const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), number, base);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(stop - digits.begin()));
  return number;
}

/// Takes what follows a backslash.
std::optional<unsigned> take_escape(std::string_view& text) {
  constexpr std::string_view letters = "abeEfnrtv\\'\"?";
  constexpr std::string_view meanings = "\a\b\033\033\f\n\r\t\v\\'\"?";
  const char letter = text.front();
  if (letter >= '0' && letter <= '7') return take_number(text, 3, 8);
  const std::size_t simple = letters.find(letter);
  if (simple == std::string_view::npos && std::string_view("xuUc").find(letter) == std::string_view::npos) {
    return '\\';
  }
  text.remove_prefix(1);
  if (simple != std::string_view::npos) return meanings[simple];
  if (letter == 'c') return std::nullopt;
  if (letter == 'x') return take_number(text, 2, 16);
  const auto code = take_number(text, letter == 'u' ? 4 : 8, 16);
  return code && *code < 0x80 ? code : std::nullopt;
}

}  // namespace

std::optional<std::string> decode_ansi_quotes(std::string_view body) {
  std::string bytes;
  while (!body.empty()) {
    char letter = body.front();
    body.remove_prefix(1);
    if (letter == '\\' && !body.empty()) {
      const auto code = take_escape(body);
      if (!code) return std::nullopt;
      letter = static_cast<char>(*code & 0xffU);
    }
    if (letter == '\0') break;  // Bash drops the rest.
    bytes += letter;
  }
  return bytes;
}

}  // namespace sbx
