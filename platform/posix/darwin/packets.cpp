#include <fcntl.h>
#include <poll.h>

#include <array>
#include <cstdint>

#include "platform/posix/envelope.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"

// macOS has no SOCK_SEQPACKET for Unix sockets, and its datagram sockets neither wait for room nor tell of
// the peer's end. So packets go through a stream, each after its size, with its descriptor on the first byte.
namespace sbx {
namespace {

using Size = std::uint16_t;

void await(int socket, short event) {
  pollfd source{socket, event, 0};
  ::poll(&source, 1, -1);
}

/// For what is on its way already. False if the stream ends first.
bool receive_rest(int socket, char* bytes, std::size_t size) {
  while (size != 0) {
    const ssize_t count = uninterrupted([&] { return ::recv(socket, bytes, size, 0); });
    if (count == 0) return false;
    if (count < 0 && errno == EAGAIN) {
      await(socket, POLLIN);
      continue;
    }
    bytes += check(count, "recv");
    size -= static_cast<std::size_t>(count);
  }
  return true;
}

}  // namespace

bool send_packet(int socket, std::string_view bytes, int fd) noexcept {
  std::array<char, sizeof(Size) + longest_packet> frame;
  const auto size = static_cast<Size>(bytes.copy(frame.data() + sizeof(Size), longest_packet));
  std::memcpy(frame.data(), &size, sizeof size);
  for (std::string_view rest(frame.data(), sizeof size + size); !rest.empty();) {
    Envelope envelope(rest.data(), rest.size());
    const bool begun = rest.data() != frame.data();
    const ssize_t count = ::sendmsg(socket, envelope.for_sending(begun ? -1 : fd), MSG_NOSIGNAL);
    if (count >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EMSGSIZE || (begun && errno == EAGAIN)) {
      // The first says that the peer's buffer has no room for the descriptor, also on a socket that blocks.
      await(socket, POLLOUT);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

std::optional<Packet> receive_packet(int socket, int flags) {
  std::array<char, sizeof(Size)> head{};
  Envelope envelope(head.data(), 1);
  const auto receive = [&] { return ::recvmsg(socket, envelope.for_receiving(), flags); };
  ssize_t count = uninterrupted(receive);
  // With no descriptor to spare, the kernel has dropped the one that came, and kept the bytes.
  if (count < 0 && (errno == EMSGSIZE || errno == EMFILE)) count = uninterrupted(receive);
  if (count == 0 || (count < 0 && errno == EAGAIN)) return std::nullopt;
  check(count, "recvmsg");
  Packet packet{{}, envelope.take_descriptor()};
  if (packet.fd) ::fcntl(packet.fd.get(), F_SETFD, FD_CLOEXEC);
  if (!receive_rest(socket, &head[1], head.size() - 1)) return std::nullopt;
  Size size = 0;
  std::memcpy(&size, head.data(), sizeof size);
  packet.bytes.resize(size);
  if (!receive_rest(socket, packet.bytes.data(), size)) return std::nullopt;
  return packet;
}

}  // namespace sbx
