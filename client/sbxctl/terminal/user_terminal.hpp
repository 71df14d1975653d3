#pragma once

#include <termios.h>
#include <optional>
#include "platform/posix/fd.hpp"
#include "platform/terminal/screen_modes.hpp"
#include "protocol/messages/run_request.hpp"

namespace sbx::ctl {

/// The size of this process's terminal, or a usual one.
TerminalSize terminal_size();

/// The user's terminal while a command's own is shown on it: raw, and put back however this process ends.
class UserTerminal {
 public:
  /// If standard input is no terminal, it only tidies the screen.
  UserTerminal();
  UserTerminal(const UserTerminal&) = delete;
  UserTerminal& operator=(const UserTerminal&) = delete;
  ~UserTerminal();

  /// Again, after this process was stopped and a shell has had the terminal.
  void take() const;
  /// Takes note of what the command sends to the screen.
  void shown(std::string_view bytes);

 private:
  void start_keeper();
  [[noreturn]] void keep(int news) const;

  std::optional<termios> saved_;
  termios raw_{};
  Fd keeper_;
  pid_t keeper_id_ = 0;
  ScreenModes modes_;
  std::string tidying_;  ///< What puts the screen in order. Empty until an escape has been shown.
};

}  // namespace sbx::ctl
