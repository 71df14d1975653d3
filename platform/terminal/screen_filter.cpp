#include "platform/terminal/screen_filter.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "policy/lists.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr char escape_byte = '\x1b';
/// UTF-8 spells the C1 controls, which start escapes too, with this and a byte below 0xa0.
constexpr char c1_lead = '\xc2';
constexpr std::size_t longest_held = 8192;

int first_number(std::string_view parameters) {
  return parse_number<int>(parameters.substr(0, parameters.find_first_not_of("0123456789"))).value_or(-1);
}

/// `body` is all after `ESC [`.
bool is_screen_sequence(std::string_view body) {
  // Of the operations on the window: its size, and saving and restoring its title.
  if (body.ends_with('t')) return contains(std::array{14, 16, 18, 22, 23}, first_number(body));
  return !body.ends_with('i');
}

/// `text` starts at the letter after ESC, and lacks its terminator.
bool is_screen_string(std::string_view text) {
  const std::string_view body = text.substr(1);
  if (text.size() >= longest_held || printable(body) != body) return false;
  // Queries for the cursor's shape, the colours and the margins. Terminals have echoed others back.
  if (text.front() == 'P') return contains(std::array{"$q q", "$qm", "$qr"}, body);
  if (text.front() != ']') return false;
  // Titles, colours, links, the pointer, the marks of a prompt, and a progress bar.
  const int number = first_number(body);
  return contains(std::array{0, 1, 2, 4, 10, 11, 12, 17, 19, 22, 104, 110, 111, 112, 117, 119, 133},
                  number) ||
         body.starts_with("9;4;") || number == 8;
}

}  // namespace

std::string ScreenFilter::pass(std::string_view bytes) {
  std::string shown;
  shown.reserve(bytes.size());
  while (!bytes.empty()) {
    if (state_ == State::text) {
      const auto* stop = std::ranges::find_if(
          bytes, [](char byte) { return byte == escape_byte || byte == c1_lead || byte == '\x05'; });
      shown.append(bytes.begin(), stop);
      bytes = {stop, bytes.end()};
    }
    if (!bytes.empty() && take(bytes.front(), shown)) bytes.remove_prefix(1);
  }
  return shown;
}

void ScreenFilter::hold(char byte) {
  if (held_.size() < longest_held) held_ += byte;
}

bool ScreenFilter::take(char byte, std::string& shown) {
  const auto code = static_cast<unsigned char>(byte);
  if (state_ == State::string || state_ == State::string_escape) return take_in_string(byte, shown);
  const State state = std::exchange(state_, State::text);
  if (state == State::text) {
    // ENQ, which has the terminal type its answerback, is dropped.
    held_.clear();
    if (byte != '\x05') state_ = byte == escape_byte ? State::escape : State::lead_byte;
    return true;
  }
  if (state == State::lead_byte) {
    if (code < 0x80 || code >= 0xc0) return false;
    if (code >= 0xa0) shown += {c1_lead, byte};
    return true;
  }
  // An escape that is broken off is dropped, so that nothing can be joined to its start.
  if (code < ' ' || code > '~') return false;
  hold(byte);
  if (state == State::escape && held_.size() == 1 && contains(std::string_view("[]PX^_k"), byte)) {
    state_ = byte == '[' ? State::sequence : State::string;
  } else if (code < (state == State::escape ? '0' : '@')) {
    state_ = state;
  } else if (held_.size() < longest_held &&
             (state == State::escape || is_screen_sequence(std::string_view(held_).substr(1)))) {
    shown.append(1, escape_byte).append(held_);
  }
  return true;
}

bool ScreenFilter::take_in_string(char byte, std::string& shown) {
  if (state_ == State::string_escape && byte != '\\') {
    held_.clear();
    state_ = State::escape;
    return false;
  }
  if (state_ == State::string_escape || byte == '\a') {
    if (is_screen_string(held_))
      shown.append(1, escape_byte).append(held_).append(byte == '\a' ? "\a" : "\x1b\\");
    state_ = State::text;
  } else if (byte == '\n' || byte == '\x18' || byte == '\x1a') {
    // One that is never ended must not swallow all that follows.
    state_ = State::text;
    return false;
  } else if (byte == escape_byte) {
    state_ = State::string_escape;
  } else {
    hold(byte);
  }
  return true;
}

}  // namespace sbx
