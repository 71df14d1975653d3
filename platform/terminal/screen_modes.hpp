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

 private:
  void take_sequence(std::string_view parameters, char last);
  [[nodiscard]] std::string escapes(bool enter) const;

  std::string escape_;  ///< One that has not ended.
  std::set<int> unusual_;
  bool keypad_ = false;
  int other_keys_ = 0;  ///< xterm's modifyOtherKeys.
  int key_flags_ = 0;   ///< Those of kitty's keyboard protocol.
};

}  // namespace sbx
