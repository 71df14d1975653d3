#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "platform/posix/fd.hpp"

// Unix sockets. Their paths may be longer than an address holds.
namespace sbx {

/// Replaces a stale socket at `path`. The new one is non-blocking and has mode 0600.
Fd listen_at(const std::string& path);
/// Empty unless it is a Unix stream socket with a path.
std::string bound_path(int socket);
/// None, with errno set, if nothing accepts there.
Fd try_connect(const std::string& path);
/// None, with errno set, if no connection waits.
Fd try_accept(int listener);
std::pair<Fd, Fd> make_socket_pair(int type);

struct Peer {
  uid_t user;
  pid_t process;
};
Peer peer_of(int socket);

/// Sends everything; a closed socket is an error and no SIGPIPE.
void send_all(int socket, std::string_view bytes);

/// One message, which may carry a descriptor.
struct Packet {
  std::string bytes;
  Fd fd;
};
/// Allocates nothing, so a forked child of a threaded process may call it. False if it failed.
bool send_packet(int socket, std::string_view bytes, int fd = -1) noexcept;
/// Nothing at the end of the stream, or if `flags` say not to wait and no packet is there.
std::optional<Packet> receive_packet(int socket, int flags = 0);

}  // namespace sbx
