#include "platform/backend/backend.hpp"

#include <sys/socket.h>
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"
#include "platform/supervisor/descriptors.hpp"
#include "policy/lists.hpp"

namespace sbx {

Supervisor start_supervisor(const std::vector<std::string>& words, const std::array<int, 3>& streams,
                            const std::vector<int>& extra) {
  auto [ours, theirs] = make_socket_pair(SOCK_STREAM);
  auto [received, sent] = make_socket_pair(SOCK_SEQPACKET);
  std::vector<int> descriptors{streams[0], streams[1], streams[2], theirs.get()};
  append(descriptors, extra);
  descriptors.resize(supervisor_fd::connections, -1);
  descriptors.push_back(sent.get());
  try {
    return {spawn(words, {}, descriptors), std::move(ours), std::move(received)};
  } catch (const SystemError& error) {
    if (error.error() != ENOENT) throw;
    throw std::runtime_error(words.front() +
                             " is missing. Put sbx's three programs in one folder; if sbx was upgraded or "
                             "moved, run: sbxctl shutdown");
  }
}

}  // namespace sbx
