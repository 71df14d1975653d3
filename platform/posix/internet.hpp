#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "platform/posix/fd.hpp"
#include "policy/network/ip_address.hpp"

namespace sbx {

struct Endpoint {
  IpAddress address;
  std::uint16_t port;

  [[nodiscard]] std::string text() const { return address.with_port(port); }
  bool operator==(const Endpoint&) const = default;
};

/// Nothing unless it is a whole IPv4 or IPv6 address.
std::optional<Endpoint> read_endpoint(const sockaddr* address, socklen_t size);
/// As a socket of `family` takes it. Returns the size.
socklen_t write_endpoint(const Endpoint& endpoint, int family, sockaddr_storage& storage);

/// Asks the system's resolver, and blocks. Up to four addresses of each family, which take turns.
std::vector<IpAddress> resolve_name(const std::string& name);
std::vector<IpAddress> loopback_addresses();
/// A non-blocking TCP socket that is connecting; none, with errno set, if that failed at once.
Fd begin_connecting(const IpAddress& address, std::uint16_t port);
/// How connecting has ended: 0, or an errno.
int pending_error(int socket);

}  // namespace sbx
