#include "platform/linux/call/socket_address.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/un.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstring>

#include "platform/linux/call/lookup.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx {
namespace {

constexpr std::size_t unix_header = offsetof(sockaddr_un, sun_path);

template <typename Address>
Address as(const sockaddr_storage& storage) {
  Address address{};
  std::memcpy(&address, &storage, sizeof address);
  return address;
}

Fd copy_of_socket(Call& call, int number) {
  Fd kept = Call::can_duplicate() ? Fd() : call.state().sockets.find(socket_inode(call, number));
  return kept ? std::move(kept) : call.duplicate(number);
}

}  // namespace

ino_t socket_inode(Call& call, int number) {
  if (number < 0) throw SystemError(EBADF, "socket");
  const Pinned file = pin_descriptor(call, number);
  if (!S_ISSOCK(file.status.st_mode) || !file.path.empty()) throw SystemError(ENOTSOCK, "socket");
  return file.status.st_ino;
}

SocketAddress::SocketAddress(const Call& call, unsigned index)
    : size_(static_cast<socklen_t>(call.argument(index + 1))) {
  if (size_ > sizeof storage_) throw SystemError(EINVAL, "address");
  std::memcpy(&storage_, call.read_bytes(call.argument(index), size_).data(), size_);
}

SocketAddress SocketAddress::of_path(const std::string& path) {
  sockaddr_un named{};
  named.sun_family = AF_UNIX;
  if (path.size() > sizeof named.sun_path) throw SystemError(ENAMETOOLONG, "address");
  path.copy(named.sun_path, sizeof named.sun_path);
  SocketAddress address;
  std::memcpy(&address.storage_, &named, sizeof named);
  address.size_ = sizeof named;
  return address;
}

SocketAddress SocketAddress::of(const Endpoint& endpoint, int family) {
  SocketAddress address;
  address.size_ = write_endpoint(endpoint, family, address.storage_);
  return address;
}

std::pair<Fd, SocketAddress> SocketAddress::accept(int listener) {
  SocketAddress peer;
  peer.size_ = sizeof peer.storage_;
  Fd accepted(::accept4(listener, reinterpret_cast<sockaddr*>(&peer.storage_), &peer.size_, SOCK_CLOEXEC));
  return {std::move(accepted), peer};
}

SocketAddress SocketAddress::local(int socket) {
  SocketAddress address;
  address.size_ = sizeof address.storage_;
  check(::getsockname(socket, reinterpret_cast<sockaddr*>(&address.storage_), &address.size_), "getsockname");
  return address;
}

std::optional<Endpoint> SocketAddress::endpoint() const { return read_endpoint(get(), size_); }

std::string SocketAddress::unix_name() const {
  if (family() != AF_UNIX || size_ <= unix_header || size_ > sizeof(sockaddr_un)) return "";
  const std::string name(as<sockaddr_un>(storage_).sun_path, size_ - unix_header);
  return name.front() == '\0' ? name : name.substr(0, name.find('\0'));
}

CallersSocket::CallersSocket(Call& call, int number)
    : fd(copy_of_socket(call, number)),
      family(option(SOL_SOCKET, SO_DOMAIN)),
      type(option(SOL_SOCKET, SO_TYPE)) {}

int CallersSocket::option(int level, int name) const {
  int value = 0;
  socklen_t size = sizeof value;
  check(::getsockopt(fd.get(), level, name, &value, &size), "getsockopt");
  return value;
}

bool CallersSocket::blocks() const { return (::fcntl(fd.get(), F_GETFL) & O_NONBLOCK) == 0; }

Reply CallersSocket::perform(const Call& call, const std::function<long()>& attempt, int late) const {
  call.confirm();
  if (!blocks()) return Reply::of(attempt());
  timeval limit{};
  socklen_t size = sizeof limit;
  check(::getsockopt(fd.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, &size), "SO_SNDTIMEO");
  // Each interruption starts the kernel's own count afresh.
  const auto patience = std::chrono::seconds(std::min<time_t>(limit.tv_sec, INT32_MAX)) +
                        std::chrono::microseconds(limit.tv_usec);
  const auto start = std::chrono::steady_clock::now();
  return Reply::of(call.block_on([&] {
    if (patience.count() != 0 && std::chrono::steady_clock::now() - start > patience)
      throw SystemError(late, "time-out");
    return attempt();
  }));
}

Reply CallersSocket::connect(const Call& call, const SocketAddress& address) const {
  return perform(
      call, [&] { return ::connect(fd.get(), address.get(), address.size()); },
      family == AF_UNIX ? EAGAIN : EINPROGRESS);
}

}  // namespace sbx
