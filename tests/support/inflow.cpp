#include "tests/support/inflow.hpp"

#include <poll.h>

#include <array>
#include <stdexcept>

#include "platform/posix/system_error.hpp"
#include "tests/support/patience.hpp"

namespace sbx::test {

void Inflow::fill() {
  std::array<char, 65536> chunk;
  const ssize_t size = uninterrupted([&] { return ::read(fd.get(), chunk.data(), chunk.size()); });
  if (size <= 0) return fd.close();
  bytes.append(chunk.data(), static_cast<std::size_t>(size));
}

std::optional<std::string> Inflow::line() {
  for (;; fill()) {
    if (const std::size_t end = bytes.find('\n'); end != std::string::npos) {
      std::string taken = bytes.substr(0, end);
      bytes.erase(0, end + 1);
      return taken;
    }
    if (!fd) return std::nullopt;
    pollfd readable{fd.get(), POLLIN, 0};
    if (::poll(&readable, 1, std::chrono::milliseconds(patience).count()) == 0)
      throw std::runtime_error("no line came; so far: " + bytes);
  }
}

}  // namespace sbx::test
