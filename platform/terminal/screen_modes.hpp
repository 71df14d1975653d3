#pragma once

#include <set>
#include <string>
#include <string_view>

namespace sbx {

/// Follows the lasting modes that output puts a terminal in: the other screen, a hidden cursor, and how keys,
/// pastes and the mouse are reported. The escapes that it gives ask the terminal nothing.
class ScreenModes {
 public:
  void add(std::string_view bytes);

  /// The escapes that take a terminal from its usual modes to these.
  [[nodiscard]] std::string entering() const { return escapes(true); }
  /// And back.
  [[nodiscard]] std::string leaving() const { return escapes(false); }
  [[nodiscard]] bool is_on_other_screen() const {
    return unusual_.contains(47) || unusual_.contains(1047) || unusual_.contains(1049);
  }
  /// The escape that sets the present scrolling region, which also moves the cursor.
  [[nodiscard]] std::string region() const { return "\x1b[" + region_ + "r"; }

 private:
  void take_sequence(std::string_view parameters, char last);
  [[nodiscard]] std::string escapes(bool enter) const;

  std::string escape_;  ///< One that has not ended.
  std::string region_;
  std::set<int> unusual_;
  bool keypad_ = false;
  int other_keys_ = 0;  ///< xterm's modifyOtherKeys.
  int key_flags_ = 0;   ///< Those of kitty's keyboard protocol.
};

}  // namespace sbx
