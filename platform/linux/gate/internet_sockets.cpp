#include "platform/linux/gate/internet_sockets.hpp"

#include <net/if.h>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <algorithm>

#include "platform/linux/kernel/listeners.hpp"
#include "platform/posix/system_error.hpp"
#include "protocol/rpc/methods.hpp"

namespace sbx::gated {
namespace {

constexpr std::uint16_t name_service_port = 53;

bool is_local(const IpAddress& address) { return address.is_loopback() || address.is_unspecified(); }

[[noreturn]] void refuse(const char* operation, const Endpoint& target, Reason rule, int error = EACCES) {
  throw Refusal(fixed_violation(Kind::network, operation, target.text(), {rule}), error);
}

bool all_ours(const Call& call, const std::vector<std::uint64_t>& listeners) {
  return std::ranges::all_of(listeners, [&](std::uint64_t cookie) {
    return call.state().claims.has(Claims::Thing::socket, {cookie});
  });
}

bool is_open(Call& call) { return call.network().mode == NetworkMode::open; }

bool is_under_way(const CallersSocket& socket) {
  tcp_info facts{};
  socklen_t size = sizeof facts;
  check(::getsockopt(socket.fd.get(), IPPROTO_TCP, TCP_INFO, &facts, &size), "TCP_INFO");
  return facts.tcpi_state != TCP_CLOSE;
}

/// The daemon judges the host, since only it knows which name an address of its resolver stands for.
Reply connect_outward(Call& call, const CallersSocket& socket, const Endpoint& target) {
  call.confirm();
  const auto release = call.state().dial(call, {Host::of(target.address), target.port}, socket.blocks());
  if (!release) return Reply::error(ENETUNREACH);
  if (release->error == EINPROGRESS) return call.state().redirector.park(call, socket, release->ticket);
  if (release->error == ECONNREFUSED) return call.state().redirector.lead_nowhere(call, socket);
  if (release->error != 0) return Reply::error(release->error);
  return call.state().redirector.lead(call, socket, Service::tunnel, release->ticket);
}

Reply connect_locally(Call& call, const CallersSocket& socket, const SocketAddress& address,
                      const Endpoint& target) {
  // Where an unspecified address leads depends on how the socket is bound, so all listeners count.
  const auto listeners = tcp_listeners(
      target.address.is_unspecified() ? std::nullopt : std::optional(target.address), target.port);
  if (!listeners.empty() && all_ours(call, listeners)) return socket.connect(call, address);
  // Through the daemon, which can close the connection when the port is revoked.
  const Destination destination{Host::of(target.address), target.port};
  const NetworkDecision decision = call.network().decide(destination);
  if (decision.allowed) return connect_outward(call, socket, target);
  if (listeners.empty()) return call.state().redirector.lead_nowhere(call, socket);
  throw Refusal(host_violation(destination, decision));
}

Reply connect_stream(Call& call, const CallersSocket& socket, const SocketAddress& address,
                     const Endpoint& target) {
  ConnectRedirector& redirector = call.state().redirector;
  if (is_under_way(socket)) return redirector.lead_nowhere(call, socket);
  if (target.port == proxy_port && target.address.is_loopback())
    return redirector.lead(call, socket, Service::proxy);
  if (target.port == action_port && target.address.is_loopback())
    return redirector.lead(call, socket, Service::actions);
  if (call.network().is_unfiltered()) {
    call.commit(call.state().went_direct);
    return socket.connect(call, address);
  }
  if (target.port == name_service_port) return redirector.lead(call, socket, Service::names);
  return is_local(target.address) ? connect_locally(call, socket, address, target)
                                  : connect_outward(call, socket, target);
}

}  // namespace

void check_internet_bind(Call& call, const CallersSocket& socket, const SocketAddress& address) {
  const auto wanted = address.endpoint();
  if (socket.type == SOCK_STREAM && wanted && !is_local(wanted->address) && !is_open(call)) {
    refuse("bind", *wanted, Reason::public_address);
  }
}

void prepare_internet_listener(Call& call, const CallersSocket& socket) {
  const auto bound = SocketAddress::local(socket.fd.get()).endpoint();
  if (!bound) throw SystemError(EINVAL, "listen");
  // With SO_REUSEPORT a command could take a share of a host server's connections. Another thread can set
  // that at any time, so it only decides whether the error is ours or would be the kernel's.
  const Binding ours{bound->address,
                     socket.family == AF_INET6 && socket.option(IPPROTO_IPV6, IPV6_V6ONLY) != 0};
  if (bound->port != 0 && !all_ours(call, rival_listeners(ours, bound->port))) {
    if (socket.option(SOL_SOCKET, SO_REUSEPORT) == 0) throw SystemError(EADDRINUSE, "listen");
    refuse("bind", *bound, Reason::foreign_port, EADDRINUSE);
  }
  if (is_open(call)) return call.commit(call.state().used_open_network);
  // Always, since another thread could unbind the socket after the look above. Only root can undo this.
  if (::setsockopt(socket.fd.get(), SOL_SOCKET, SO_BINDTODEVICE, "lo", 3) == 0) return;
  std::array<char, IFNAMSIZ> device{};
  socklen_t size = device.size();
  check(::getsockopt(socket.fd.get(), SOL_SOCKET, SO_BINDTODEVICE, device.data(), &size), "SO_BINDTODEVICE");
  if (std::string_view(device.data()) != "lo") refuse("bind", *bound, Reason::public_device);
}

Reply connect_internet(Call& call, const CallersSocket& socket, const SocketAddress& address) {
  if (address.family() == AF_UNSPEC) return socket.connect(call, address);
  const auto target = address.endpoint();
  if (!target) return Reply::error(address.family() == socket.family ? EINVAL : EAFNOSUPPORT);
  if (socket.type == SOCK_STREAM) return connect_stream(call, socket, address, *target);
  check_datagram_target(call, *target);
  return socket.connect(call, address);
}

void check_datagram_target(Call& call, const Endpoint& target) {
  if (call.network().allows_everything()) return;
  if (target.port == name_service_port) {
    if (call.state().redirector.serve_names_at(target.address)) return;
    refuse("connect", target, Reason::datagram_lookup);
  }
  if (!is_local(target.address)) refuse("connect", target, Reason::datagram, ENETUNREACH);
}

}  // namespace sbx::gated
