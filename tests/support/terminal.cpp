#include "tests/support/terminal.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <array>
#include <cstdlib>
#include <stdexcept>

#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx::test {

Terminal::Terminal() : screen_{Fd(check(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), "posix_openpt"))} {
  check(::grantpt(screen_.fd.get()), "grantpt");
  check(::unlockpt(screen_.fd.get()), "unlockpt");
  path_ = ::ptsname(screen_.fd.get());
  device_ = open_file(path_, O_RDWR | O_NOCTTY);
}

Child Terminal::start(Sandbox& box, const std::string& command) const {
  // A session's leader acquires the first terminal that it opens. Descriptor 9 lets `finish` see the end.
  return box.start_bare("exec 9>&1 <>" + path_ + " >&0 2>&0; exec " + command);
}

void Terminal::type(std::string_view keys) const { write_all(screen_.fd.get(), keys); }

std::string Terminal::read_until(const std::string& text) {
  for (;; screen_.fill()) {
    if (const std::size_t start = screen_.bytes.find(text); start != std::string::npos) {
      std::string taken = screen_.bytes.substr(0, start + text.size());
      screen_.bytes.erase(0, taken.size());
      return taken;
    }
    pollfd readable{screen_.fd.get(), POLLIN, 0};
    if (::poll(&readable, 1, std::chrono::milliseconds(patience).count()) == 0)
      throw std::runtime_error("the terminal never showed \"" + text + "\"; it shows: " + screen_.bytes);
  }
}

void Terminal::resize(unsigned short rows, unsigned short columns) const {
  const winsize size{rows, columns, 0, 0};
  check(::ioctl(screen_.fd.get(), TIOCSWINSZ, &size), "TIOCSWINSZ");
}

std::string Terminal::unread() const {
  // Only whole lines can be read.
  type("\n");
  std::array<char, 4096> line{};
  const ssize_t size = check(::read(device_.get(), line.data(), line.size()), "read");
  return {line.data(), static_cast<std::size_t>(size == 0 ? 0 : size - 1)};
}

bool Terminal::is_cooked() const {
  termios mode{};
  check(::tcgetattr(device_.get(), &mode), "tcgetattr");
  return (mode.c_lflag & ICANON) != 0 && (mode.c_lflag & ECHO) != 0;
}

}  // namespace sbx::test
