#pragma once

#include <termios.h>
#include <optional>
#include "platform/posix/fd.hpp"
#include "protocol/run_request.hpp"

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

  std::optional<termios> saved_;
  termios raw_{};
  Fd keeper_;
  pid_t keeper_id_ = 0;
  std::string last_bytes_;
  bool saw_escape_ = false;
  bool on_other_screen_ = false;
};

}  // namespace sbx::ctl
