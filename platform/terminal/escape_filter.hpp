#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace sbx {

/// Turns a stream of bytes into valid UTF-8 without terminal escapes. Of the control characters only tab,
/// newline and carriage return are left. The result does not depend on how the stream was divided.
class EscapeFilter {
 public:
  /// An escape that has not ended after this many bytes, or at a newline, is taken to have ended.
  static constexpr std::size_t longest_escape = 4096;

  /// Appends to `plain`, in whole characters.
  void add(std::string_view bytes, std::string& plain);
  /// Appends what stands for a character that the stream left incomplete.
  void finish(std::string& plain);

 private:
  enum class State { text, character, escape, intermediates, control_sequence, control_string };

  /// These return false if the byte was not theirs and is to be read again, in the new state.
  bool take(char byte, std::string& plain);
  bool continue_character(char byte, std::string& plain);
  bool continue_escape(char byte);

  void begin(char byte, std::string& plain);

  State state_ = State::text;
  std::string character_;
  std::size_t escape_size_ = 0;
};

}  // namespace sbx
