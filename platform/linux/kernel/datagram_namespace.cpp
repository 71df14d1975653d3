#include "platform/linux/kernel/datagram_namespace.hpp"

#include <fcntl.h>
#include <linux/nsfs.h>
#include <net/if.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cstring>
#include <functional>

#include "platform/linux/kernel/warden_descriptors.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"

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

}  // namespace

Fd socket_in_session_namespace(int family, int type, int protocol) {
  const Fd network = session_namespace();
  if (!network) {
    errno = EPERM;
    return {};
  }
  return from_child([&] {
    const int owner = ::ioctl(network.get(), NS_GET_USERNS);
    if (::setns(owner, CLONE_NEWUSER) < 0 || ::setns(network.get(), CLONE_NEWNET) < 0) return -1;
    return ::socket(family, type, protocol);
  });
}

}  // namespace sbx
