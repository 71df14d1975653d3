#include "client/sbxctl/user_terminal.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <csignal>
#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx::ctl {
namespace {

constexpr std::string_view enter_other_screen = "\x1b[?1049h";
constexpr std::string_view leave_other_screen = "\x1b[?1049l";
/// Ends an escape that was begun, and undoes colours, character sets, a hidden cursor, the modes of the keys,
/// and reports of the mouse, the focus and pastes.
constexpr std::string_view usual_modes =
    "\x18\x1b[0m\x1b(B\x0f\x1b[?25h\x1b[?7h\x1b[?1l\x1b>\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?"
    "1006l\x1b[?2004l";

void write_screen(std::string_view bytes) {
  [[maybe_unused]] const ssize_t written = ::write(STDOUT_FILENO, bytes.data(), bytes.size());
}

bool is_ours() { return ::tcgetpgrp(STDIN_FILENO) == ::getpgrp() || ::tcgetpgrp(STDIN_FILENO) < 0; }

}  // namespace

TerminalSize terminal_size() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (winsize size{}; ::ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_row != 0 && size.ws_col != 0)
      return {size.ws_row, size.ws_col};
  }
  return {};
}

UserTerminal::UserTerminal() {
  if (::tcgetattr(STDIN_FILENO, &raw_) != 0) return;
  saved_ = raw_;
  ::cfmakeraw(&raw_);
  set_signal_action(SIGTTOU, SIG_IGN);
  start_keeper();
  take();
}

/// No handler runs on SIGKILL, so a second process waits to see this one go.
void UserTerminal::start_keeper() {
  Pipe pipe = make_pipe();
  keeper_id_ = check(::fork(), "fork");
  if (keeper_id_ != 0) {
    keeper_ = std::move(pipe.write);
    return;
  }
  for (const int signal : {SIGINT, SIGTERM, SIGQUIT, SIGHUP}) set_signal_action(signal, SIG_IGN);
  // Above all the connection, whose end tells the daemon of the client's.
  ::dup2(pipe.read.get(), STDERR_FILENO);
  ::closefrom(STDERR_FILENO + 1);
  char byte = 0;
  uninterrupted([&] { return ::read(STDERR_FILENO, &byte, 1); });
  // A shell may have taken the terminal back, and set modes of its own.
  if (termios present{}; ::tcgetattr(STDIN_FILENO, &present) == 0 && present.c_lflag == raw_.c_lflag &&
                         present.c_oflag == raw_.c_oflag)
    ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &*saved_);
  ::_exit(0);
}

UserTerminal::~UserTerminal() {
  if (::isatty(STDOUT_FILENO) == 1) {
    if (on_other_screen_) write_screen(leave_other_screen);
    if (saw_escape_) write_screen(usual_modes);
  }
  if (!saved_) return;
  // A terminal answers some escapes as if the answer were typed. That must not reach the user's shell.
  if (saw_escape_) ::poll(nullptr, 0, 50);
  if (is_ours()) ::tcsetattr(STDIN_FILENO, saw_escape_ ? TCSAFLUSH : TCSADRAIN, &*saved_);
  ::kill(keeper_id_, SIGKILL);
  uninterrupted([&] { return ::waitpid(keeper_id_, nullptr, 0); });
}

void UserTerminal::take() const {
  if (saved_ && is_ours()) ::tcsetattr(STDIN_FILENO, TCSADRAIN, &raw_);
}

void UserTerminal::shown(std::string_view bytes) {
  saw_escape_ = saw_escape_ || bytes.find_first_of("\x1b\x05\x0e\x9b") != std::string_view::npos;
  if (!saw_escape_) return;
  last_bytes_ += bytes;
  const std::size_t entered = last_bytes_.rfind(enter_other_screen);
  const std::size_t left = last_bytes_.rfind(leave_other_screen);
  if (entered != left)
    on_other_screen_ = left == std::string::npos || (entered != std::string::npos && entered > left);
  last_bytes_.erase(0, last_bytes_.size() - std::min(last_bytes_.size(), enter_other_screen.size() - 1));
}

}  // namespace sbx::ctl
