#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sbx {

/// Drops the escapes that act beyond a terminal's screen: those that use the clipboard, files or the printer,
/// send notifications, move the window, redefine keys, or have the terminal type text of the command's
/// choosing. Colours, titles, links and all that a full-screen program needs pass. The result does not depend
/// on how the stream was divided.
class ScreenFilter {
 public:
  /// Returns what may be shown now. An escape that has not ended is held back.
  std::string pass(std::string_view bytes);

 private:
  enum class State : std::uint8_t { text, lead_byte, escape, sequence, string, string_escape };

  /// Returns false if the byte is to be read again, in the new state.
  bool take(char byte, std::string& shown);
  bool take_in_string(char byte, std::string& shown);
  void hold(char byte);

  State state_ = State::text;
  std::string held_;
};

}  // namespace sbx
