#pragma once

#include <sys/socket.h>

#include <optional>
#include <string>

#include "platform/linux/call/call.hpp"
#include "platform/posix/internet.hpp"

namespace sbx {

/// The gate's own copy of a socket address, which the caller can no longer change.
class SocketAddress {
 public:
  /// From the caller's pointer in the argument `index` and the size after it.
  SocketAddress(const Call& call, unsigned index);
  static SocketAddress of_path(const std::string& path);
  /// An IPv4 endpoint, for a socket of either family.
  static SocketAddress of(const Endpoint& endpoint, int family);
  /// The next connection and its peer; none, with errno set, if none waits.
  static std::pair<Fd, SocketAddress> accept(int listener);
  /// Where the socket is bound.
  static SocketAddress local(int socket);

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  [[nodiscard]] socklen_t size() const { return size_; }
  [[nodiscard]] int family() const { return storage_.ss_family; }
  /// Nothing unless it is a whole IPv4 or IPv6 address.
  [[nodiscard]] std::optional<Endpoint> endpoint() const;
  /// A Unix address's path, or its abstract name with the leading NUL; empty if it has neither.
  [[nodiscard]] std::string unix_name() const;

 private:
  SocketAddress() = default;

  sockaddr_storage storage_{};
  socklen_t size_ = 0;
};

/// The inode of the socket behind one of the caller's descriptors.
ino_t socket_inode(Call& call, int number);

/// One of the caller's sockets, through a copy of its descriptor.
struct CallersSocket {
  CallersSocket(Call& call, int number);

  [[nodiscard]] int option(int level, int name) const;
  [[nodiscard]] bool blocks() const;
  /// Waits only as the caller's own call would. Past the socket's time-out for sending, it fails with `late`.
  [[nodiscard]] Reply perform(const Call& call, const std::function<long()>& attempt, int late) const;

  [[nodiscard]] Reply connect(const Call& call, const SocketAddress& address) const;

  Fd fd;
  int family;
  int type;
};

}  // namespace sbx
