#include "client/sbxctl/cli/text_width.hpp"

#include <algorithm>
#include <clocale>
#include <cwchar>
#if __has_include(<xlocale.h>)
#include <xlocale.h>
#endif

#include "policy/text.hpp"

namespace sbx::ctl {
namespace {

/// sbxctl prints UTF-8 whatever the user's locale is. macOS knows only the second name.
locale_t utf8_locale() {
  const locale_t usual = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return usual != nullptr ? usual : ::newlocale(LC_CTYPE_MASK, "UTF-8", nullptr);
}

std::size_t columns_of(char32_t code) {
  if (code < 0x80) return 1;
  static const locale_t utf8 = utf8_locale();
  const locale_t before = ::uselocale(utf8);
  const int width = ::wcwidth(static_cast<wchar_t>(code));
  ::uselocale(before);
  return width < 0 ? 1 : static_cast<std::size_t>(width);
}

}  // namespace

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const Character character = first_character(text);
    width += columns_of(character.code);
    text.remove_prefix(character.size);
  }
  return width;
}

std::string cut_to_width(std::string_view text, std::size_t columns) {
  if (width_of(text) <= columns) return std::string(text);
  const std::string mark(std::min<std::size_t>(columns, 3), '.');
  std::size_t end = 0;
  for (std::size_t used = mark.size();;) {
    const Character character = first_character(text.substr(end));
    used += columns_of(character.code);
    if (used > columns) return std::string(text.substr(0, end)) + mark;
    end += character.size;
  }
}

}  // namespace sbx::ctl
