#include <sys/socket.h>

#include <array>

#include "platform/posix/envelope.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"
#include "policy/path.hpp"

namespace sbx {

Fd try_make_socket(int family, int type) { return Fd(::socket(family, type | SOCK_CLOEXEC, 0)); }

int with_short_path(int directory, const std::string& name,
                    const std::function<int(const std::string&)>& call) {
  return call(child_path("/proc/self/fd/" + std::to_string(directory), name));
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

bool send_packet(int socket, std::string_view bytes, int fd) noexcept {
  Envelope envelope(bytes.data(), bytes.size());
  const msghdr* header = envelope.for_sending(fd);
  return uninterrupted([&] { return ::sendmsg(socket, header, MSG_NOSIGNAL); }) >= 0;
}

std::optional<Packet> receive_packet(int socket, int flags) {
  std::array<char, longest_packet> bytes{};
  Envelope envelope(bytes.data(), bytes.size());
  const ssize_t size =
      uninterrupted([&] { return ::recvmsg(socket, envelope.for_receiving(), flags | MSG_CMSG_CLOEXEC); });
  if (size == 0 || (size < 0 && errno == EAGAIN)) return std::nullopt;
  return Packet{{bytes.data(), static_cast<std::size_t>(check(size, "recvmsg"))}, envelope.take_descriptor()};
}

}  // namespace sbx
