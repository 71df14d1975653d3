#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "policy/network/ip_address.hpp"

// Who listens where in this network namespace, from the kernel's socket diagnostics.
// A socket is known by its cookie, which the kernel never gives out twice.
namespace sbx {

/// The address that a socket is bound to.
struct Binding {
  IpAddress address;
  bool only_ipv6;  ///< Else `::` takes IPv4 too.

  [[nodiscard]] bool takes(const IpAddress& target) const;
};

std::uint64_t socket_cookie(int socket);
/// The TCP listeners that could take a connection to this address. Nothing stands for any address.
std::vector<std::uint64_t> tcp_listeners(const std::optional<IpAddress>& address, std::uint16_t port);
/// Those that would share connections with a socket bound so.
std::vector<std::uint64_t> rival_listeners(const Binding& ours, std::uint16_t port);
/// The Unix sockets that hold this abstract name, which starts with its NUL, and could be connected to.
std::vector<std::uint64_t> abstract_listeners(const std::string& name);

}  // namespace sbx
