#include "platform/posix/unix_socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "platform/posix/files.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"

namespace sbx {
namespace {

/// Binds or connects. A path that is too long is reached through a descriptor of its directory.
int with_address(int socket, const std::string& path, int (*call)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  const auto call_at = [&](const std::string& short_path) {
    short_path.copy(address.sun_path, sizeof address.sun_path - 1);
    return uninterrupted(
        [&] { return call(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address); });
  };
  if (path.size() < sizeof address.sun_path) return call_at(path);
  const Fd directory(::open(parent_path(path).c_str(), search_only | O_CLOEXEC));
  return directory ? with_short_path(directory.get(), std::string(base_name(path)), call_at) : -1;
}

Fd make_socket() {
  Fd socket = try_make_socket(AF_UNIX, SOCK_STREAM);
  check(socket.get(), "socket");
  return socket;
}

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

std::string bound_path(int socket) {
  int type = 0;
  socklen_t size = sizeof type;
  if (::getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &size) != 0 || type != SOCK_STREAM) return "";
  sockaddr_un address{};
  size = sizeof address;
  if (::getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size) != 0 ||
      address.sun_family != AF_UNIX)
    return "";
  const std::string_view path(address.sun_path, sizeof address.sun_path);
  return std::string(path.substr(0, path.find('\0')));
}

Fd try_connect(const std::string& path) {
  Fd socket = make_socket();
  return with_address(socket.get(), path, ::connect) == 0 ? std::move(socket) : Fd();
}

void send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        uninterrupted([&] { return ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL); });
    bytes.remove_prefix(static_cast<std::size_t>(check(count, "send")));
  }
}

}  // namespace sbx
