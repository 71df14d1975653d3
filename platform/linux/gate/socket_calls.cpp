#include "platform/linux/gate/socket_calls.hpp"

#include <linux/netlink.h>
#include <netinet/in.h>

#include "platform/linux/call/tree_lock.hpp"
#include "platform/linux/gate/internet_sockets.hpp"
#include "platform/linux/gate/unix_sockets.hpp"
#include "platform/linux/kernel/datagram_namespace.hpp"
#include "platform/linux/kernel/listeners.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx::gated {
namespace {

constexpr int type_mask = 0xf;

bool is_internet(int family) { return family == AF_INET || family == AF_INET6; }

/// Unix sockets take SOCK_RAW as another name for datagrams.
bool is_unix_datagram(int family, int type) {
  return family == AF_UNIX && ((type & type_mask) == SOCK_DGRAM || (type & type_mask) == SOCK_RAW);
}

/// Refuses a kind of socket, unless the kernel would have.
[[noreturn]] void refuse_socket(const Call& call, const std::string& target, Reason rule) {
  // Root's raw sockets fail here too, because the warden has given up the capability.
  if (::geteuid() != 0 && is_internet(call.integer(0)) && (call.integer(1) & type_mask) == SOCK_RAW) {
    throw SystemError(EPERM, "socket");
  }
  if (call.integer(0) <= AF_UNSPEC || call.integer(0) >= AF_MAX) throw SystemError(EAFNOSUPPORT, "socket");
  Call::refuse(target, rule, EACCES);
}

Reply hand_over(Call& call, Fd socket) {
  const bool close_on_exec = (call.integer(1) & SOCK_CLOEXEC) != 0;
  if (!socket || Call::can_duplicate()) return Reply::inject(std::move(socket), close_on_exec);
  call.state().sockets.make_room();
  const int number = call.give(socket.get(), close_on_exec);
  call.state().sockets.keep(std::move(socket));
  return Reply::value(number);
}

/// The kernel makes it for the caller, unless the gate could not get at it afterwards.
Reply allow_socket(Call& call) {
  if (Call::can_duplicate()) return Reply::proceed();
  return hand_over(call, Fd(::socket(call.integer(0), call.integer(1) | SOCK_CLOEXEC, call.integer(2))));
}

/// Nothing unless the gate has given up its only way to the caller's socket.
std::optional<KeptSockets::Use> earlier_use(Call& call) {
  return Call::can_duplicate() ? std::nullopt
                               : call.state().sockets.use_of(socket_inode(call, call.integer(0)));
}

Reply connect_by_family(Call& call, const CallersSocket& socket, const SocketAddress& address) {
  if (socket.family == AF_UNIX) return connect_unix(call, socket, address);
  if (is_internet(socket.family)) return connect_internet(call, socket, address);
  return socket.connect(call, address);
}

bool is_connecting(long result) {
  return result == 0 || result == -EINPROGRESS || result == -EALREADY || result == -EISCONN;
}

Reply make_datagram_socket(Call& call) {
  if (call.network().allows_everything()) {
    call.commit(call.state().went_direct);
    return allow_socket(call);
  }
  call.confirm();
  Fd socket = socket_in_session_namespace(call.integer(0), call.integer(1) | SOCK_CLOEXEC, call.integer(2));
  if (!socket && errno == EPERM) Call::refuse("a UDP socket", Reason::no_namespace, EACCES);
  return hand_over(call, std::move(socket));
}

}  // namespace

Reply make_socket(Call& call) {
  const int family = call.integer(0);
  const int type = call.integer(1) & type_mask;
  const int protocol = call.integer(2);
  if (is_unix_datagram(family, type) && !call.state().ruleset.confines_datagrams()) {
    Call::refuse("a Unix datagram socket", Reason::old_landlock, EACCES);
  }
  if (family == AF_UNIX || (family == AF_NETLINK && protocol == NETLINK_ROUTE)) return allow_socket(call);
  if (is_internet(family) && type == SOCK_STREAM) {
    // Programs try MPTCP and SCTP first and fall back, as on a kernel without them.
    return protocol == 0 || protocol == IPPROTO_TCP ? allow_socket(call) : Reply::error(EPROTONOSUPPORT);
  }
  if (is_internet(family) && type == SOCK_DGRAM) return make_datagram_socket(call);
  // Programs that log to the audit system or watch devices go on without them only for this error.
  if (family == AF_NETLINK && (protocol == NETLINK_AUDIT || protocol == NETLINK_SELINUX))
    return Reply::error(EPROTONOSUPPORT);
  refuse_socket(call, "a socket of family " + std::to_string(family) + " and type " + std::to_string(type),
                Reason::socket_family);
}

Reply make_socket_pair(Call& call) {
  if (call.integer(0) != AF_UNIX) return Reply::error(EOPNOTSUPP);
  if (!is_unix_datagram(AF_UNIX, call.integer(1)) || call.state().ruleset.confines_datagrams())
    return Reply::proceed();
  // A datagram socket can send to any address, even one of a pair. This kind keeps messages whole and cannot.
  std::array<int, 2> ends{};
  check(::socketpair(AF_UNIX, (call.integer(1) & ~type_mask) | SOCK_SEQPACKET | SOCK_CLOEXEC, call.integer(2),
                     ends.data()),
        "socketpair");
  const std::array<Fd, 2> owned{Fd(ends[0]), Fd(ends[1])};
  for (int& end : ends) end = call.give(end, (call.integer(1) & SOCK_CLOEXEC) != 0);
  call.write(call.argument(3), ends.data(), sizeof ends);
  return Reply::value(0);
}

Reply bind(Call& call) {
  if (earlier_use(call)) return Reply::error(EINVAL);
  const CallersSocket socket(call, call.integer(0));
  const SocketAddress address(call, 1);
  // A program finds a free port by binding a socket and closing it.
  if (socket.family != AF_NETLINK) call.state().sockets.sweep();
  if (socket.family == AF_UNIX) return bind_unix(call, socket, address);
  if (is_internet(socket.family)) check_internet_bind(call, socket, address);
  const TreeLock lock(call.state(), TreeLock::Mode::shared, TreeLock::kernel_objects);
  call.confirm();
  return Reply::of(::bind(socket.fd.get(), address.get(), address.size()));
}

Reply listen(Call& call) {
  if (const auto use = earlier_use(call))
    return use == KeptSockets::Use::listening ? Reply::value(0) : Reply::error(EINVAL);
  const CallersSocket socket(call, call.integer(0));
  // Another run may hold the same socket, and must not bind it once its port has been judged.
  const TreeLock lock(call.state(), TreeLock::Mode::exclusive, TreeLock::kernel_objects);
  call.confirm();
  if (is_internet(socket.family) && socket.type == SOCK_STREAM) prepare_internet_listener(call, socket);
  call.state().claims.add(Claims::Thing::socket, {socket_cookie(socket.fd.get())});
  check(::listen(socket.fd.get(), call.integer(1)), "listen");
  call.state().sockets.release(socket.fd, KeptSockets::Use::listening);
  return Reply::value(0);
}

Reply connect(Call& call) {
  if (earlier_use(call)) {
    const bool is_unix = SocketAddress(call, 1).family() == AF_UNIX;
    return Reply::error(is_unix ? EISCONN : error_of_second_connect(socket_inode(call, call.integer(0))));
  }
  const CallersSocket socket(call, call.integer(0));
  const SocketAddress address(call, 1);
  Reply reply = connect_by_family(call, socket, address);
  const bool is_stream = socket.type == SOCK_STREAM || socket.type == SOCK_SEQPACKET;
  if (is_stream && address.family() != AF_UNSPEC && is_connecting(reply.result))
    call.state().sockets.release(socket.fd, KeptSockets::Use::connected);
  return reply;
}

Reply send_to(Call& call) {
  // As with `sendmsg`, which is never judged, the ruleset or the namespace holds what such a socket sends.
  if (!Call::can_duplicate() && !call.state().sockets.find(socket_inode(call, call.integer(0))))
    return Reply::proceed();
  const CallersSocket socket(call, call.integer(0));
  if (socket.type != SOCK_DGRAM) return Reply::proceed();
  const SocketAddress address(call, 4);
  if (socket.family == AF_UNIX) return send_unix(call, socket, address);
  // Only the report depends on what was read. The namespace holds the datagram itself.
  if (const auto endpoint = address.endpoint(); endpoint && is_internet(socket.family))
    check_datagram_target(call, *endpoint);
  return Reply::proceed();
}

Reply set_socket_option(Call& call) {
  const int level = call.integer(1);
  const int option = call.integer(2);
  const bool routes = level == IPPROTO_IP
                          ? option == IP_OPTIONS
                          : level == IPPROTO_IPV6 && (option == IPV6_RTHDR || option == IPV6_2292PKTOPTIONS);
  if (routes && call.integer(4) != 0) Call::refuse("a source route", Reason::source_route, EACCES);
  return Reply::proceed();
}

}  // namespace sbx::gated
