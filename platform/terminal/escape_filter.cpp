#include "platform/terminal/escape_filter.hpp"

#include <algorithm>
#include <array>

#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr char escape = '\x1b';
constexpr std::string_view replacement = "\xef\xbf\xbd";

constexpr auto plain_ascii = [] {
  std::array<bool, 256> table{};
  for (std::size_t code = ' '; code <= '~'; ++code) table[code] = true;
  table['\t'] = table['\n'] = table['\r'] = true;
  return table;
}();

bool is_wide_and_plain(const Character& character) { return character.valid && character.code >= 0xa0; }

constexpr std::size_t block = 16;

/// Free of branches, so that the compiler tests the whole block at once.
bool is_plain_block(std::string_view bytes) {
  unsigned char unusual = 0;
  for (std::size_t at = 0; at < block; ++at) {
    const auto code = static_cast<unsigned char>(bytes[at]);
    unusual |= static_cast<unsigned char>(static_cast<int>(code < ' ' || code > '~') &
                                          static_cast<int>(code != '\n'));
  }
  return unusual == 0;
}

/// How many bytes at the start pass as they are.
std::size_t plain_prefix(std::string_view bytes) {
  const auto is_plain = [](char byte) { return plain_ascii[static_cast<unsigned char>(byte)]; };
  std::string_view rest = bytes;
  while (true) {
    while (rest.size() >= block && is_plain_block(rest)) rest.remove_prefix(block);
    rest = {std::find_if_not(rest.begin(), rest.end(), is_plain), rest.end()};
    if (rest.empty()) break;
    const Character character = first_character(rest);
    if (!is_wide_and_plain(character)) break;
    rest.remove_prefix(character.size);
  }
  return bytes.size() - rest.size();
}

std::size_t announced_size(char lead) {
  const auto code = static_cast<unsigned char>(lead);
  return 2U + (code >= 0xe0 ? 1U : 0U) + (code >= 0xf0 ? 1U : 0U);
}

}  // namespace

void EscapeFilter::add(std::string_view bytes, std::string& plain) {
  while (!bytes.empty()) {
    if (state_ == State::text) {
      const std::size_t size = plain_prefix(bytes);
      plain += bytes.substr(0, size);
      bytes.remove_prefix(size);
      if (bytes.empty()) return;
    }
    if (take(bytes.front(), plain)) bytes.remove_prefix(1);
  }
}

void EscapeFilter::finish(std::string& plain) {
  if (state_ == State::character) plain += replacement;
  state_ = State::text;
}

bool EscapeFilter::take(char byte, std::string& plain) {
  if (state_ == State::character) return continue_character(byte, plain);
  if (state_ != State::text) return continue_escape(byte);
  begin(byte, plain);
  return true;
}

void EscapeFilter::begin(char byte, std::string& plain) {
  const auto code = static_cast<unsigned char>(byte);
  if (byte == escape) {
    state_ = State::escape;
    escape_size_ = 1;
  } else if (code >= 0xc2 && code <= 0xf4) {
    state_ = State::character;
    character_ = byte;
  } else if (code >= 0x80) {
    plain += replacement;
  }
}

bool EscapeFilter::continue_character(char byte, std::string& plain) {
  if ((static_cast<unsigned char>(byte) & 0xc0U) != 0x80) {
    finish(plain);
    return false;
  }
  character_ += byte;
  if (character_.size() < announced_size(character_.front())) return true;
  const Character character = first_character(character_);
  if (is_wide_and_plain(character)) plain += character_;
  if (!character.valid) plain += replacement;
  state_ = State::text;
  return true;
}

bool EscapeFilter::continue_escape(char byte) {
  const State state = state_;
  state_ = State::text;
  // An ESC ends a string too: the terminator, ESC and a backslash, is then an escape of its own.
  if (byte == '\n' || byte == escape || ++escape_size_ > longest_escape) return false;
  if (state == State::control_string) {
    if (byte != '\a' && byte != '\x18' && byte != '\x1a') state_ = state;
    return true;
  }
  if (byte < ' ' || byte > '~') return false;
  if (state == State::control_sequence) {
    if (byte < '@') state_ = state;
  } else if (byte < '0') {
    state_ = State::intermediates;
  } else if (state == State::escape && byte == '[') {
    state_ = State::control_sequence;
  } else if (state == State::escape && std::string_view("]PX^_").find(byte) != std::string_view::npos) {
    state_ = State::control_string;
  }
  return true;
}

}  // namespace sbx
