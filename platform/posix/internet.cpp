#include "platform/posix/internet.hpp"

#include <netdb.h>
#include <netinet/in.h>

#include <array>
#include <cstddef>
#include <cstring>
#include <memory>

#include "platform/posix/native.hpp"
#include "policy/lists.hpp"

namespace sbx {

std::optional<Endpoint> read_endpoint(const sockaddr* address, socklen_t size) {
  if (sockaddr_in v4{}; address->sa_family == AF_INET && size >= sizeof v4) {
    std::memcpy(&v4, address, sizeof v4);
    return Endpoint{IpAddress::from_bytes(&v4.sin_addr, 4), ntohs(v4.sin_port)};
  }
  // The kernel takes an address without its last field.
  constexpr std::size_t shortest = offsetof(sockaddr_in6, sin6_scope_id);
  if (sockaddr_in6 v6{}; address->sa_family == AF_INET6 && size >= shortest) {
    std::memcpy(&v6, address, shortest);
    return Endpoint{IpAddress::from_bytes(&v6.sin6_addr, 16), ntohs(v6.sin6_port)};
  }
  return std::nullopt;
}

socklen_t write_endpoint(const Endpoint& endpoint, int family, sockaddr_storage& storage) {
  if (family == AF_INET) {
    sockaddr_in v4{};
    v4.sin_family = AF_INET;
    v4.sin_port = htons(endpoint.port);
    std::memcpy(&v4.sin_addr, &endpoint.address.bytes[12], sizeof v4.sin_addr);
    std::memcpy(&storage, &v4, sizeof v4);
    return sizeof v4;
  }
  sockaddr_in6 v6{};
  v6.sin6_family = AF_INET6;
  v6.sin6_port = htons(endpoint.port);
  std::memcpy(&v6.sin6_addr, endpoint.address.bytes.data(), sizeof v6.sin6_addr);
  std::memcpy(&storage, &v6, sizeof v6);
  return sizeof v6;
}

std::vector<IpAddress> resolve_name(const std::string& name) {
  constexpr std::size_t of_each_family = 4;
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (::getaddrinfo(name.c_str(), nullptr, &hints, &first) != 0) return {};
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, ::freeaddrinfo);
  std::array<std::vector<IpAddress>, 2> families;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    auto& family = families.at(entry->ai_family == first->ai_family ? 0 : 1);
    const auto found = read_endpoint(entry->ai_addr, entry->ai_addrlen);
    if (found && !contains(family, found->address)) family.push_back(found->address);
  }
  std::vector<IpAddress> addresses;
  for (std::size_t turn = 0; turn < of_each_family; ++turn) {
    for (const auto& family : families) {
      if (turn < family.size()) addresses.push_back(family[turn]);
    }
  }
  return addresses;
}

std::vector<IpAddress> loopback_addresses() {
  return {*IpAddress::parse("127.0.0.1"), *IpAddress::parse("::1")};
}

Fd begin_connecting(const IpAddress& address, std::uint16_t port) {
  const int family = address.is_v4() ? AF_INET : AF_INET6;
  sockaddr_storage storage{};
  const socklen_t size = write_endpoint({address, port}, family, storage);
  Fd socket = try_make_socket(family, SOCK_STREAM);
  if (socket) set_nonblocking(socket.get());
  const bool begun =
      socket && (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&storage), size) == 0 ||
                 errno == EINPROGRESS);
  return begun ? std::move(socket) : Fd();
}

int pending_error(int socket) {
  int error = 0;
  socklen_t size = sizeof error;
  return ::getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size) == 0 ? error : errno;
}

}  // namespace sbx
