#include "daemon/startup/instance_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <chrono>
#include <thread>

#include "platform/posix/files.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"
#include "policy/path.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {
namespace {

bool try_to_take(const Fd& lock, const std::string& name, std::chrono::milliseconds patience = {}) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw SystemError(errno, "cannot lock " + name);
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

}  // namespace

ActivatedSockets::ActivatedSockets(std::vector<Fd> listeners) {
  const std::size_t given = listeners.size();
  for (Fd& listener : listeners) {
    const std::string path = bound_path(listener.get());
    if (!path.starts_with('/')) continue;
    if (directory.empty()) directory = parent_path(path);
    if (path != socket_path(directory, Socket::broker) && path != socket_path(directory, Socket::admin))
      continue;
    ::chmod(path.c_str(), 0600);
    set_nonblocking(listener.get());
    sockets[path == socket_path(directory, Socket::admin) ? Socket::admin : Socket::broker] =
        std::move(listener);
  }
  if (given == 0 || (given == 2 && sockets.size() == 2)) return;
  const RpcError error(Fault::internal_error,
                       "the service manager must pass the two stream sockets broker.sock and admin.sock of "
                       "one folder; to mend its unit, run: sbxctl service install");
  turn_all_away(error);
  throw RpcError(error);
}

void ActivatedSockets::turn_all_away(const RpcError& error) const {
  for (const auto& [kind, listener] : sockets) {
    while (const Fd client = try_accept(listener.get())) turn_away(client, error);
  }
}

void turn_away(const Fd& client, const RpcError& error) {
  const std::string line = error_line(nullptr, error);
  ::send(client.get(), line.data(), line.size(), MSG_NOSIGNAL);
}

Fd take_daemon_lock(const std::string& runtime_directory, bool is_activated) {
  make_private_directory(runtime_directory);
  Fd lock = open_file(runtime_directory + "/lock", O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
  if (!is_activated) {
    const bool is_free =
        try_to_take(lock, runtime_directory) && !try_connect(socket_path(runtime_directory, Socket::broker));
    return is_free ? std::move(lock) : Fd();
  }
  // A daemon that a client started earlier sees within 5 s that its sockets were replaced, and then ends.
  return try_to_take(lock, runtime_directory, std::chrono::seconds(7)) ? std::move(lock) : Fd();
}

LivenessLock::LivenessLock(const std::string& file)
    : lock(::open(file.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)) {
  // A full disk, or one without locks, keeps no daemon from starting.
  if (!lock || ::flock(lock.get(), LOCK_SH) != 0) return;
  // A dying process gives up its locks one by one.
  is_shared = !try_to_take(lock, file, std::chrono::milliseconds(300));
  ::flock(lock.get(), LOCK_SH);
}

}  // namespace sbx
