#include "platform/linux/gate/internet_sockets.hpp"

#include <net/if.h>

#include <algorithm>

#include "platform/linux/listeners.hpp"

namespace sbx::gated {
namespace {

constexpr std::uint16_t name_service_port = 53;

bool is_local(const IpAddress& address) { return address.is_loopback() || address.is_unspecified(); }

[[noreturn]] void refuse(const char* operation, const Endpoint& target, const char* rule,
                         int error = EACCES) {
  throw Refusal({Kind::network, operation, target.text(), rule}, error);
}

bool all_ours(const Call& call, const std::vector<std::uint64_t>& listeners) {
  return std::ranges::all_of(listeners, [&](std::uint64_t cookie) {
    return call.state().claims.has(Claims::Thing::socket, {cookie});
  });
}

void check_stream_target(const Call& call, const Endpoint& target) {
  if (!is_local(target.address)) refuse("connect", target, "the network is off");
  // Where an unspecified address leads depends on how the socket is bound, so all listeners count.
  const auto listeners = tcp_listeners(
      target.address.is_unspecified() ? std::nullopt : std::optional(target.address), target.port);
  if (listeners.empty()) throw SystemError(ECONNREFUSED, "connect");
  if (!all_ours(call, listeners)) refuse("connect", target, "a local port that is not this session's");
}

}  // namespace

void check_internet_bind(const CallersSocket& socket, const SocketAddress& address) {
  const auto wanted = address.endpoint();
  if (socket.type == SOCK_STREAM && wanted && !is_local(wanted->address)) {
    refuse("bind", *wanted, "servers listen on loopback only; use 127.0.0.1");
  }
}

void prepare_internet_listener(const Call& call, const CallersSocket& socket) {
  const auto bound = SocketAddress::local(socket.fd.get()).endpoint();
  if (!bound) throw SystemError(EINVAL, "listen");
  // With SO_REUSEPORT a command could otherwise take a share of a host server's connections.
  const auto sharing = bound->address.is_unspecified() ? std::nullopt : std::optional(bound->address);
  int reuses = 0;
  socklen_t size = sizeof reuses;
  check(::getsockopt(socket.fd.get(), SOL_SOCKET, SO_REUSEPORT, &reuses, &size), "SO_REUSEPORT");
  if (reuses != 0 && bound->port != 0 && !all_ours(call, tcp_listeners(sharing, bound->port))) {
    refuse("bind", *bound, "a local port that is not this session's", EADDRINUSE);
  }
  // Always, since another thread could unbind the socket after the look above. Only root can undo this.
  if (::setsockopt(socket.fd.get(), SOL_SOCKET, SO_BINDTODEVICE, "lo", 3) == 0) return;
  std::array<char, IFNAMSIZ> device{};
  size = device.size();
  check(::getsockopt(socket.fd.get(), SOL_SOCKET, SO_BINDTODEVICE, device.data(), &size), "SO_BINDTODEVICE");
  if (std::string_view(device.data()) != "lo") refuse("bind", *bound, "servers listen on loopback only");
}

Reply connect_internet(Call& call, const CallersSocket& socket, const SocketAddress& address) {
  if (address.family() == AF_UNSPEC) return socket.connect(call, address);
  const auto target = address.endpoint();
  if (!target) return Reply::error(address.family() == socket.family ? EINVAL : EAFNOSUPPORT);
  socket.type == SOCK_STREAM ? check_stream_target(call, *target) : check_datagram_target(*target);
  return socket.connect(call, address);
}

void check_datagram_target(const Endpoint& target) {
  if (target.port == name_service_port)
    refuse("connect", target, "the network is off, so no name can be looked up");
  if (!is_local(target.address)) refuse("connect", target, "the network is off", ENETUNREACH);
}

}  // namespace sbx::gated
