#include "platform/linux/call/connect_redirector.hpp"

#include <netinet/in.h>
#include <poll.h>

#include "platform/linux/call/socket_address.hpp"
#include "platform/linux/kernel/datagram_namespace.hpp"
#include "platform/linux/kernel/warden_descriptors.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"

namespace sbx {
namespace {

/// With `shared`, a second socket of ours may take the same port.
Fd loopback_socket(bool shared = false, std::uint16_t port = 0) {
  Fd socket(check(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket"));
  const auto share = [&] {
    constexpr int on = 1;
    if (shared) check(::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEPORT, &on, sizeof on), "SO_REUSEPORT");
  };
  // Asked for any port, a sharing socket could be given one that is in use.
  if (port != 0) share();
  const SocketAddress address = SocketAddress::of({*IpAddress::parse("127.0.0.1"), port}, AF_INET);
  check(::bind(socket.get(), address.get(), address.size()), "bind");
  share();
  return socket;
}

Fd silent_port() {
  Fd socket = loopback_socket(true);
  // Packets leave with a lower time to live, so all are dropped. A socket filter would need privileges.
  constexpr int highest = 255;
  check(::setsockopt(socket.get(), IPPROTO_IP, IP_MINTTL, &highest, sizeof highest), "IP_MINTTL");
  check(::listen(socket.get(), 1), "listen");
  return socket;
}

/// The address of one of our sockets, as the caller's socket can reach it.
SocketAddress address_for(const Call& call, const CallersSocket& socket, const Fd& ours) {
  constexpr int off = 0;
  call.confirm();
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

void ConnectRedirector::open() {
  if (listener_) return;
  deaf_ = loopback_socket();
  Fd listener = loopback_socket();
  check(::listen(listener.get(), SOMAXCONN), "listen");
  listener_ = std::move(listener);
}

Reply ConnectRedirector::lead(const Call& call, const CallersSocket& socket, Service service,
                              std::int64_t ticket) {
  const std::string label = handover_label({service, ticket, call.program(), call.process()});
  std::unique_lock lock(mutex_);
  open();
  accept_from(listener_, std::nullopt);
  const SocketAddress redirector = address_for(call, socket, listener_);
  // On loopback this ends at once.
  Reply reply = Reply::of(::connect(socket.fd.get(), redirector.get(), redirector.size()));
  if (reply.result != 0 && reply.result != -EINPROGRESS) return reply;
  const Fd accepted = accept_from(listener_, SocketAddress::local(socket.fd.get()).endpoint());
  lock.unlock();
  if (accepted && send_packet(supervisor_fd::connections, label, accepted.get())) return reply;
  ::shutdown(socket.fd.get(), SHUT_RDWR);
  return Reply::error(ENETUNREACH);
}

bool ConnectRedirector::serve_names_at(const IpAddress& address) {
  constexpr std::size_t most = 16;
  const std::scoped_lock lock(mutex_);
  if (name_servers_.contains(address)) return true;
  const Fd socket = name_servers_.size() < most ? name_server_in_session_namespace(address) : Fd();
  return socket &&
         send_packet(supervisor_fd::connections, handover_label({Service::datagram_names, 0, "", 0}),
                     socket.get()) &&
         name_servers_.insert(address).second;
}

Reply ConnectRedirector::park(const Call& call, const CallersSocket& socket, std::int64_t ticket) {
  Fd port = silent_port();
  Reply reply = socket.connect(call, address_for(call, socket, port));
  const std::scoped_lock lock(mutex_);
  Parked& parked = parked_[ticket];
  parked = {std::move(port), SocketAddress::local(socket.fd.get()).endpoint(),
            handover_label({Service::tunnel, ticket, call.program(), call.process()}), parked.error};
  if (reply.result != -EINPROGRESS) parked.caller.reset();
  if (parked.error) complete(ticket);
  return reply;
}

bool ConnectRedirector::settle(const order::Release& release) {
  const std::scoped_lock lock(mutex_);
  if (release.error == EINPROGRESS) parked_.try_emplace(release.ticket);
  const auto parked = parked_.find(release.ticket);
  if (release.error == EINPROGRESS || parked == parked_.end()) return false;
  parked->second.error = release.error;
  if (parked->second.port) complete(release.ticket);
  return true;
}

void ConnectRedirector::complete(std::int64_t ticket) {
  const Parked parked = std::move(parked_.extract(ticket).mapped());
  if (parked.error != 0 || !parked.caller) return;
  try {
    const Fd ours = loopback_socket(true, SocketAddress::local(parked.port.get()).endpoint()->port);
    const SocketAddress caller = SocketAddress::of(*parked.caller, AF_INET);
    if (::connect(ours.get(), caller.get(), caller.size()) == 0 || errno == EINPROGRESS)
      send_packet(supervisor_fd::connections, parked.label, ours.get());
  } catch (const SystemError&) {
    // The port closes, so the caller is refused.
    return;
  }
}

Reply ConnectRedirector::lead_nowhere(const Call& call, const CallersSocket& socket) {
  std::unique_lock lock(mutex_);
  open();
  lock.unlock();
  return socket.connect(call, address_for(call, socket, deaf_));
}

}  // namespace sbx
