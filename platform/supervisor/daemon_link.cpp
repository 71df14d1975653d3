#include "platform/supervisor/daemon_link.hpp"

#include <unistd.h>

#include <array>

#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"

namespace sbx {

bool DaemonLink::fill() {
  static std::array<char, 65536> chunk;
  const ssize_t size = uninterrupted([&] { return ::read(socket_, chunk.data(), chunk.size()); });
  if (size > 0) lines_.append({chunk.data(), static_cast<std::size_t>(size)});
  return size > 0;
}

std::optional<Order> DaemonLink::next() {
  const auto line = lines_.next();
  return line ? std::optional(parse_order(*line)) : std::nullopt;
}

void DaemonLink::send(const Report& report) {
  const std::string line = report_line(report);
  const std::scoped_lock lock(send_mutex_);
  try {
    send_all(socket_, line);
  } catch (const SystemError&) {
    // The main thread sees the same end of the channel, and ends the tree.
    return;
  }
}

}  // namespace sbx
