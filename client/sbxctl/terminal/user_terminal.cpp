#include "client/sbxctl/terminal/user_terminal.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <csignal>
#include <utility>
#include "platform/posix/files.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx::ctl {
namespace {

/// Undoes colours, character sets and a scrolling region.
constexpr std::string_view plain_screen =
    "\x1b[0m\x1b(B\x0f\x1b"
    "7\x1b[r\x1b"
    "8";

void tidy_screen(std::string_view escapes) {
  if (escapes.empty() || ::isatty(STDOUT_FILENO) != 1) return;
  [[maybe_unused]] const ssize_t written = ::write(STDOUT_FILENO, escapes.data(), escapes.size());
}

bool is_ours(int terminal) { return ::tcgetpgrp(terminal) == ::getpgrp() || ::tcgetpgrp(terminal) < 0; }

/// A terminal answers some escapes as if the answer were typed. That must not reach the user's shell.
void drop_answers() {
  if (::isatty(STDOUT_FILENO) != 1 || !is_ours(STDOUT_FILENO)) return;
  ::tcdrain(STDOUT_FILENO);
  ::poll(nullptr, 0, 50);
  ::tcflush(STDOUT_FILENO, TCIFLUSH);
}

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
  for (const int signal : {SIGTTOU, SIGPIPE}) set_signal_action(signal, SIG_IGN);
  start_keeper();
  take();
}

/// No handler runs on SIGKILL, so a second process waits to see this one go.
void UserTerminal::start_keeper() {
  Pipe pipe = make_pipe();
  keeper_id_ = check(::fork(), "fork");
  if (keeper_id_ == 0) keep(pipe.read.get());
  keeper_ = std::move(pipe.write);
}

/// Each line of the news is the latest way to tidy the screen.
void UserTerminal::keep(int news) const {
  for (const int signal : {SIGINT, SIGTERM, SIGQUIT, SIGHUP}) set_signal_action(signal, SIG_IGN);
  // Above all the connection, whose end tells the daemon of the client's.
  ::dup2(news, STDERR_FILENO);
  close_from(STDERR_FILENO + 1);
  std::string tidying;
  std::string line;
  for (char byte = 0; uninterrupted([&] { return ::read(STDERR_FILENO, &byte, 1); }) == 1;) {
    line += byte;
    if (byte == '\n') tidying = std::exchange(line, {});
  }
  tidy_screen(tidying);
  // A shell may have taken the terminal back, and set modes of its own.
  if (termios present{}; ::tcgetattr(STDIN_FILENO, &present) == 0 && present.c_lflag == raw_.c_lflag &&
                         present.c_oflag == raw_.c_oflag)
    ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &*saved_);
  ::_exit(0);
}

UserTerminal::~UserTerminal() {
  tidy_screen(tidying_);
  if (!tidying_.empty()) drop_answers();
  if (!saved_) return;
  if (is_ours(STDIN_FILENO)) ::tcsetattr(STDIN_FILENO, tidying_.empty() ? TCSADRAIN : TCSAFLUSH, &*saved_);
  ::kill(keeper_id_, SIGKILL);
  uninterrupted([&] { return ::waitpid(keeper_id_, nullptr, 0); });
}

void UserTerminal::take() const {
  if (saved_ && is_ours(STDIN_FILENO)) ::tcsetattr(STDIN_FILENO, TCSADRAIN, &raw_);
}

void UserTerminal::shown(std::string_view bytes) {
  if (tidying_.empty() && bytes.find_first_of("\x1b\x05\x0e\x9b") == std::string_view::npos) return;
  modes_.add(bytes);
  // The first byte ends an escape that was begun.
  std::string tidying = "\x18" + modes_.leaving() + std::string(plain_screen);
  if (tidying == tidying_) return;
  tidying_ = std::move(tidying);
  const std::string line = tidying_ + "\n";
  [[maybe_unused]] const ssize_t told = keeper_ ? ::write(keeper_.get(), line.data(), line.size()) : 0;
}

}  // namespace sbx::ctl
