#include "policy/text.hpp"

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cstring>
#include <numeric>

namespace sbx {
namespace {

using Utf8 = boost::locale::utf::utf_traits<char>;

std::string byte_escapes(std::string_view bytes) {
  if (bytes == "\n") return "\\n";
  if (bytes == "\t") return "\\t";
  std::string escapes;
  for (const char byte : bytes) escapes += "\\x" + hexadecimal(static_cast<unsigned char>(byte), 2);
  return escapes;
}

std::string replace_each(std::string_view text, char old, std::string_view replacement) {
  return join(split(text, old), replacement);
}

/// All output passes through `is_utf8`, and most of it is ASCII.
bool begins_with_eight_ascii(std::string_view text) {
  std::uint64_t word = 0;
  if (text.size() < sizeof(word)) return false;
  std::memcpy(&word, text.data(), sizeof(word));
  return (word & 0x8080808080808080U) == 0;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t best =
          std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == to[i - 1] ? 0 : 1)});
      diagonal = row[i];
      row[i] = best;
    }
  }
  return row.back();
}

}  // namespace

Character first_character(std::string_view text) {
  const char* end = text.data();
  const char32_t code = Utf8::decode(end, text.data() + text.size());
  if (!boost::locale::utf::is_valid_codepoint(code))
    return {static_cast<unsigned char>(text.front()), 1, false};
  return {code, static_cast<std::size_t>(end - text.data()), true};
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (begins_with_eight_ascii(text)) {
      text.remove_prefix(8);
      continue;
    }
    const Character character = first_character(text);
    if (!character.valid) return false;
    text.remove_prefix(character.size);
  }
  return true;
}

void append_utf8(std::string& text, char32_t code) { Utf8::encode(code, std::back_inserter(text)); }

bool is_invisible(char32_t code) {
  const auto within = [code](char32_t low, char32_t high) { return code >= low && code <= high; };
  return code < 0x20 || within(0x7f, 0x9f) || code == 0xad || code == 0x61c || within(0x200b, 0x200f) ||
         within(0x2028, 0x202e) || within(0x2060, 0x206f) || code == 0xfeff || within(0xe0000, 0xe007f);
}

std::string json_escape(char32_t code) {
  if (code < 0x10000) return "\\u" + hexadecimal(code, 4);
  code -= 0x10000;
  return "\\u" + hexadecimal(0xd800 + (code >> 10U), 4) + "\\u" + hexadecimal(0xdc00 + (code & 0x3ffU), 4);
}

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const Character character = first_character(text);
    if (character.code == '"' || character.code == '\\') quoted += '\\';
    quoted += is_invisible(character.code) ? json_escape(character.code)
                                           : std::string(text.substr(0, character.size));
    text.remove_prefix(character.size);
  }
  return quoted + '"';
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const Character character = first_character(text);
    const std::string_view bytes = text.substr(0, character.size);
    shown += character.valid && !is_invisible(character.code) ? std::string(bytes) : byte_escapes(bytes);
    text.remove_prefix(character.size);
  }
  return shown;
}

std::string printable(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return printable(text);
  return printable(text.substr(0, limit / 2)) + "[...]" + printable(text.substr(text.size() - (limit / 2)));
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:,+@%";
  if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos) return std::string(text);
  if (printable(text) == text) return "'" + replace_each(text, '\'', "'\\''") + "'";
  // \047 and not \': a shell without $'...' then still sees one quoted word.
  return "$'" + printable(replace_each(replace_each(text, '\\', "\\\\"), '\'', "\\047")) + "'";
}

std::string shell_line(const std::vector<std::string>& words) {
  std::vector<std::string> quoted(words.size());
  std::ranges::transform(words, quoted.begin(), shell_word);
  return join(quoted, " ");
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.emplace_back(text);
  return parts;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blank = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blank);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blank) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lowered;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  std::string text = std::to_string(count) + " " + std::string(noun);
  if (count != 1) text += noun.ends_with('s') ? "es" : "s";
  return text;
}

std::string nearest(std::string_view word, const std::vector<std::string>& choices) {
  const std::string wanted = lower_case(word.substr(0, 64));
  const auto best = std::ranges::min_element(
      choices, {}, [&](const std::string& choice) { return edit_distance(wanted, lower_case(choice)); });
  return best == choices.end() ? "" : *best;
}

std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

std::string hexadecimal(std::uint64_t value, int digits) {
  constexpr std::string_view alphabet = "0123456789abcdef";
  std::string text;
  for (; digits > 0; --digits, value >>= 4U) text.insert(text.begin(), alphabet[value & 0xfU]);
  return text;
}

}  // namespace sbx
