#include "platform/linux/gate/proxy_door.hpp"

#include <netinet/in.h>
#include <poll.h>

#include "platform/linux/gate/socket_address.hpp"
#include "platform/linux/warden_descriptors.hpp"
#include "platform/posix/unix_socket.hpp"

namespace sbx {
namespace {

Fd loopback_socket() {
  Fd socket(check(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket"));
  const SocketAddress any_port = SocketAddress::of({*IpAddress::parse("127.0.0.1"), 0}, AF_INET);
  check(::bind(socket.get(), any_port.get(), any_port.size()), "bind");
  return socket;
}

/// The address of one of our sockets, as the caller's socket can reach it.
SocketAddress address_for(const CallersSocket& socket, const Fd& ours) {
  constexpr int off = 0;
  if (socket.family == AF_INET6) ::setsockopt(socket.fd.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
  return SocketAddress::of(*SocketAddress::local(ours.get()).endpoint(), socket.family);
}

/// Anyone may connect to the port, and all but the expected peer are dropped.
Fd accept_from(const Fd& listener, const std::optional<Endpoint>& expected) {
  constexpr int patience_ms = 2000;
  for (pollfd waiting{listener.get(), POLLIN, 0}; ::poll(&waiting, 1, expected ? patience_ms : 0) > 0;) {
    auto [accepted, peer] = SocketAddress::accept(listener.get());
    if (!accepted && errno != EAGAIN && errno != ECONNABORTED) break;
    if (accepted && expected && peer.endpoint() == expected) return std::move(accepted);
  }
  return {};
}

}  // namespace

void ProxyDoor::open() {
  if (listener_) return;
  deaf_ = loopback_socket();
  Fd listener = loopback_socket();
  check(::listen(listener.get(), SOMAXCONN), "listen");
  listener_ = std::move(listener);
}

Reply ProxyDoor::lead(const Call& call, const CallersSocket& socket, Service service, std::int64_t ticket) {
  const std::string label = handover_label({service, ticket, call.program(), call.process()});
  std::unique_lock lock(mutex_);
  open();
  accept_from(listener_, std::nullopt);
  const SocketAddress door = address_for(socket, listener_);
  // On loopback this ends at once.
  call.confirm();
  Reply reply = Reply::of(::connect(socket.fd.get(), door.get(), door.size()));
  if (reply.result != 0 && reply.result != -EINPROGRESS) return reply;
  const Fd accepted = accept_from(listener_, SocketAddress::local(socket.fd.get()).endpoint());
  lock.unlock();
  if (accepted && send_packet(warden_fd::connections, label, accepted.get())) return reply;
  ::shutdown(socket.fd.get(), SHUT_RDWR);
  return Reply::error(ENETUNREACH);
}

Reply ProxyDoor::lead_nowhere(const Call& call, const CallersSocket& socket) {
  std::unique_lock lock(mutex_);
  open();
  lock.unlock();
  return socket.connect(call, address_for(socket, deaf_));
}

}  // namespace sbx
