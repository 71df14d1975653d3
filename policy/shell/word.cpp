#include "policy/shell/word.hpp"

#include <algorithm>

namespace sbx {

bool Word::may_be(std::string_view pattern) const {
  if (count == Count::any) return true;
  // Only the fixed ends are compared, which errs towards yes.
  const std::string_view own = text;
  const std::string_view head = own.substr(0, own.find(gap));
  const std::string_view tail = own.substr(own.rfind(gap) + 1);
  const std::string_view wanted_head = pattern.substr(0, pattern.find_first_of("*?[\\"));
  const std::string_view wanted_tail = pattern.substr(pattern.find_last_of("*?]\\") + 1);
  if (wanted_head == pattern) {
    return is_known() ? own == pattern : pattern.starts_with(head) && pattern.ends_with(tail);
  }
  return (head.starts_with(wanted_head) || wanted_head.starts_with(head)) &&
         (tail.ends_with(wanted_tail) || wanted_tail.ends_with(tail));
}

void Word::add_opaque_gap() {
  text += gap;
  is_opaque = true;
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_name_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
         is_digit(letter);
}

std::size_t name_length(std::string_view text) {
  if (text.empty() || is_digit(text.front())) return 0;
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_name_letter) - text.begin());
}

std::string_view program_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_among(std::string_view word, std::string_view list) {
  if (word.empty() || word.find(' ') != std::string_view::npos) return false;
  for (auto at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

std::size_t placeholder_length(std::string_view text) {
  if (!text.starts_with("{{")) return 0;
  std::size_t end = 2;
  while (end < text.size() && (is_name_letter(text[end]) || text[end] == '-')) ++end;
  return end > 2 && text.substr(end).starts_with("}}") ? end + 2 : 0;
}

}  // namespace sbx
