#include "platform/linux/kernel/datagram_namespace.hpp"

#include <fcntl.h>
#include <linux/nsfs.h>
#include <net/if.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <netinet/in.h>
#include <cstring>
#include <functional>

#include "platform/linux/kernel/warden_descriptors.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/internet.hpp"
#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

/// Only a process with one thread can enter a user namespace, so a child fetches the descriptor.
/// The child inherits the warden's being non-dumpable, which keeps commands out of its memory.
Fd from_child(const std::function<int()>& make) {
  auto [ours, theirs] = make_socket_pair(SOCK_SEQPACKET);
  if (check(::fork(), "fork") == 0) {
    const int fd = make();
    const auto error = static_cast<char>(errno);
    send_packet(theirs.get(), {&error, 1}, fd);
    ::_exit(0);
  }
  theirs.close();
  auto packet = receive_packet(ours.get());
  errno = packet ? static_cast<unsigned char>(packet->bytes[0]) : ECHILD;
  return packet ? std::move(packet->fd) : Fd();
}

int make_namespace() {
  if (::unshare(CLONE_NEWUSER | CLONE_NEWNET) < 0) return -1;
  ifreq loopback{};
  std::memcpy(loopback.ifr_name, "lo", 3);
  loopback.ifr_flags = IFF_UP;
  if (::ioctl(::socket(AF_INET, SOCK_DGRAM, 0), SIOCSIFFLAGS, &loopback) < 0) return -1;
  return ::open("/proc/self/ns/net", O_RDONLY);
}

/// The namespace lies as an unread message in a socket pair that lives as long as the session.
Fd session_namespace() {
  const Fd lock = open_file(own_fd_path(warden_fd::claims), O_RDONLY);
  check(uninterrupted([&] { return ::flock(lock.get(), LOCK_EX); }), "flock");
  auto shelved = receive_packet(warden_fd::shelf_peek, MSG_PEEK | MSG_DONTWAIT);
  Fd network = shelved ? std::move(shelved->fd) : from_child(make_namespace);
  if (!shelved && network) send_packet(warden_fd::shelf_put, "n", network.get());
  return network;
}

Fd from_session_namespace(const std::function<int()>& make) {
  const Fd network = session_namespace();
  if (!network) {
    errno = EPERM;
    return {};
  }
  return from_child([&] {
    const int owner = ::ioctl(network.get(), NS_GET_USERNS);
    return ::setns(owner, CLONE_NEWUSER) < 0 || ::setns(network.get(), CLONE_NEWNET) < 0 ? -1 : make();
  });
}

void add_to_loopback(int socket, const sockaddr_storage& address, const std::string& label) {
  if (address.ss_family == AF_INET6) {
    // The kernel's `in6_ifreq`.
    const struct {
      in6_addr address;
      std::uint32_t prefix = 128;
      int interface = 1;
    } request{reinterpret_cast<const sockaddr_in6&>(address).sin6_addr};
    ::ioctl(socket, SIOCSIFADDR, &request);
    return;
  }
  ifreq request{};
  label.copy(request.ifr_name, IFNAMSIZ - 1);
  std::memcpy(&request.ifr_addr, &address, sizeof(sockaddr_in));
  ::ioctl(socket, SIOCSIFADDR, &request);
  reinterpret_cast<sockaddr_in&>(request.ifr_netmask).sin_addr.s_addr = INADDR_BROADCAST;
  ::ioctl(socket, SIOCSIFNETMASK, &request);
}

}  // namespace

Fd socket_in_session_namespace(int family, int type, int protocol) {
  return from_session_namespace([&] { return ::socket(family, type, protocol); });
}

Fd name_server_in_session_namespace(const IpAddress& address) {
  const int family = address.is_v4() ? AF_INET : AF_INET6;
  sockaddr_storage place{};
  const socklen_t size = write_endpoint({address, 53}, family, place);
  // Each address of an interface has a label of its own.
  const std::string label = "lo:" + hexadecimal(stable_hash(address.text()), 16).substr(8);
  return from_session_namespace([&] {
    const int socket = ::socket(family, SOCK_DGRAM, 0);
    if (!address.is_loopback()) add_to_loopback(socket, place, label);
    constexpr int on = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on);
    ::setsockopt(socket, IPPROTO_IP, IP_FREEBIND, &on, sizeof on);
    return ::bind(socket, reinterpret_cast<const sockaddr*>(&place), size) == 0 ? socket : -1;
  });
}

}  // namespace sbx
