#include "daemon/runs/run_terminal.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <algorithm>
#include <array>
#include <cstdlib>
#include "platform/posix/native.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx {
namespace {

Fd open_device(int master) {
  std::array<char, 128> path{};
  if (::ptsname_r(master, path.data(), path.size()) != 0) throw SystemError(errno, "ptsname");
  Fd device = open_file(path.data(), O_RDWR);
  termios mode{};
  check(::tcgetattr(device.get(), &mode), "tcgetattr");
  mode.c_iflag |= IUTF8;
  check(::tcsetattr(device.get(), TCSANOW, &mode), "tcsetattr");
  return device;
}

}  // namespace

RunTerminal::RunTerminal(EventLoop& loop, TerminalSize size)
    : loop_(loop),
      master_(check(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), "cannot make a terminal")),
      typist_(loop),
      resizer_(loop) {
  check(::grantpt(master()), "grantpt");
  check(::unlockpt(master()), "unlockpt");
  device_ = open_device(master());
  set_size(size);
}

std::unique_ptr<InputFeed> RunTerminal::make_keyboard() {
  // macOS revokes a terminal when the command that it controls ends, and a retry needs it again.
  if (::isatty(device_.get()) != 1) {
    device_ = open_device(master());
    set_size(size_);
  }
  return std::make_unique<InputFeed>(loop_, Pipe{duplicate(device_.get()), duplicate(master())});
}

void RunTerminal::set_size(TerminalSize size) {
  size_ = size;
  const winsize window{size.rows, size.columns, 0, 0};
  ::ioctl(master(), TIOCSWINSZ, &window);
}

void RunTerminal::resize(TerminalSize size, bool redraw) {
  resizer_.stop();
  if (!redraw || size.rows != size_.rows || size.columns != size_.columns || size.rows == 1)
    return set_size(size);
  set_size({static_cast<std::uint16_t>(size.rows - 1), size.columns});
  // Some programs wait a tenth of a second for the size to settle, and draw only if it then differs.
  resizer_.start(std::chrono::milliseconds(400), [this, size] { set_size(size); });
}

void RunTerminal::type_end(Clock::duration pause) {
  typist_.start(pause, [this, pause] {
    termios mode{};
    pollfd unread{device_.get(), POLLIN, 0};
    if (await_events({&unread, 1}, 0) == 0 && ::tcgetattr(device_.get(), &mode) == 0) {
      [[maybe_unused]] const ssize_t typed = ::write(master(), &mode.c_cc[VEOF], 1);
    }
    type_end(std::min<Clock::duration>(pause * 2, std::chrono::milliseconds(250)));
  });
}

}  // namespace sbx
