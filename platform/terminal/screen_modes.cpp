#include "platform/terminal/screen_modes.hpp"

#include <algorithm>
#include <array>

#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::array usually_off{1, 47, 1000, 1002, 1003, 1004, 1006, 1047, 1049, 2004};
constexpr std::array usually_on{7, 25};

bool is_usually_on(int mode) { return std::ranges::count(usually_on, mode) != 0; }

int number_in(std::string_view text) { return std::clamp(parse_number<int>(text).value_or(0), 0, 9999); }

}  // namespace

void ScreenModes::add(std::string_view bytes) {
  constexpr std::size_t longest = 64;
  for (; !bytes.empty(); bytes.remove_prefix(1)) {
    if (escape_.empty()) bytes.remove_prefix(std::min(bytes.find('\x1b'), bytes.size() - 1));
    const char byte = bytes.front();
    if (byte == '\x1b') {
      escape_ = byte;
    } else if (escape_.size() == 1
                   ? byte == '['
                   : !escape_.empty() && escape_.size() < longest && byte >= ' ' && byte < '@') {
      escape_ += byte;
    } else {
      if (escape_.size() == 1 && (byte == '=' || byte == '>')) keypad_ = byte == '=';
      if (escape_.size() >= 2 && byte == 'r' &&
          escape_.find_first_not_of("0123456789;", 2) == std::string::npos)
        region_ = escape_.substr(2);
      if (escape_.size() > 2) take_sequence(std::string_view(escape_).substr(2), byte);
      escape_.clear();
    }
  }
}

void ScreenModes::take_sequence(std::string_view parameters, char last) {
  const char mark = parameters.front();
  const std::vector<std::string> numbers = split(parameters.substr(1), ';');
  const auto number = [&](std::size_t index) {
    return index < numbers.size() ? number_in(numbers[index]) : 0;
  };
  if (mark == '>' && last == 'm' && number(0) == 4) other_keys_ = number(1);
  if ((mark == '>' || mark == '<') && last == 'u') key_flags_ = mark == '>' ? number(0) : 0;
  if (mark != '?' || (last != 'h' && last != 'l')) return;
  for (const std::string& text : numbers) {
    const int mode = number_in(text);
    if (!is_usually_on(mode) && std::ranges::count(usually_off, mode) == 0) continue;
    if ((last == 'h') == is_usually_on(mode)) {
      unusual_.erase(mode);
    } else {
      unusual_.insert(mode);
    }
  }
}

std::string ScreenModes::escapes(bool enter) const {
  std::string modes;
  for (const int mode : unusual_)
    modes.append("\x1b[?").append(std::to_string(mode)).append(enter == is_usually_on(mode) ? "l" : "h");
  std::string keys;
  if (keypad_) keys += enter ? "\x1b=" : "\x1b>";
  if (other_keys_ != 0) keys += "\x1b[>4;" + std::to_string(enter ? other_keys_ : 0) + "m";
  if (key_flags_ != 0) keys += enter ? "\x1b[>" + std::to_string(key_flags_) + "u" : "\x1b[<u";
  // Each of the two screens has key flags of its own.
  return enter ? modes + keys : keys + modes;
}

}  // namespace sbx
