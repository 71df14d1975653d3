#include "platform/posix/unix_socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstring>

#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"

namespace sbx {
namespace {

/// Binds or connects. A path that is too long is reached through a descriptor of its directory.
int with_address(int socket, std::string path, int (*call)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  Fd directory;
  if (path.size() >= sizeof address.sun_path) {
    directory = Fd(::open(parent_path(path).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!directory) return -1;
    path = child_path("/proc/self/fd/" + std::to_string(directory.get()), base_name(path));
  }
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return uninterrupted(
      [&] { return call(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address); });
}

Fd make_socket() { return Fd(check(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")); }

struct Envelope {
  iovec data;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};

  msghdr header() {
    msghdr header{};
    header.msg_iov = &data;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
    return header;
  }
};

}  // namespace

Fd listen_at(const std::string& path) {
  const std::string doing = "cannot listen on " + path;
  Fd socket = make_socket();
  ::unlink(path.c_str());
  check(with_address(socket.get(), path, ::bind), doing);
  check(::chmod(path.c_str(), 0600), doing);
  check(::listen(socket.get(), SOMAXCONN), doing);
  set_nonblocking(socket.get());
  return socket;
}

Fd try_connect(const std::string& path) {
  Fd socket = make_socket();
  return with_address(socket.get(), path, ::connect) == 0 ? std::move(socket) : Fd();
}

Fd try_accept(int listener) {
  return Fd(::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
}

std::pair<Fd, Fd> make_socket_pair(int type) {
  std::array<int, 2> ends{};
  check(::socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  return {Fd(ends[0]), Fd(ends[1])};
}

Peer peer_of(int socket) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  check(::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size), "SO_PEERCRED");
  return {credentials.uid, credentials.pid};
}

void send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        uninterrupted([&] { return ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL); });
    bytes.remove_prefix(static_cast<std::size_t>(check(count, "send")));
  }
}

bool send_packet(int socket, std::string_view bytes, int fd) noexcept {
  Envelope envelope{{const_cast<char*>(bytes.data()), bytes.size()}};
  msghdr header = envelope.header();
  cmsghdr* rights = CMSG_FIRSTHDR(&header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(sizeof fd);
  std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
  if (fd < 0) header.msg_controllen = 0;
  return uninterrupted([&] { return ::sendmsg(socket, &header, MSG_NOSIGNAL); }) >= 0;
}

std::optional<Packet> receive_packet(int socket, int flags) {
  std::array<char, 8192> bytes;
  Envelope envelope{{bytes.data(), bytes.size()}};
  msghdr header = envelope.header();
  const ssize_t size = uninterrupted([&] { return ::recvmsg(socket, &header, flags | MSG_CMSG_CLOEXEC); });
  if (size == 0 || (size < 0 && errno == EAGAIN)) return std::nullopt;
  Packet packet{{bytes.data(), static_cast<std::size_t>(check(size, "recvmsg"))}, {}};
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&header); rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    packet.fd = Fd(fd);
  }
  return packet;
}

}  // namespace sbx
