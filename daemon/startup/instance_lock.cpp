#include "daemon/startup/instance_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <chrono>
#include <csignal>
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
                       "one folder; to fix its unit, run: sbxctl service install");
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

Fd take_liveness_lock(const std::string& file) {
  Fd lock(::open(file.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  // The kernel names the holder of this kind of lock.
  const auto holder = [&] {
    struct flock whole{};
    whole.l_type = F_WRLCK;
    // A full disk, or one without locks, keeps no daemon from starting.
    if (::fcntl(lock.get(), F_SETLK, &whole) == 0 || ::fcntl(lock.get(), F_GETLK, &whole) != 0) return 0;
    return whole.l_type == F_UNLCK ? -1 : whole.l_pid;
  };
  constexpr int rounds_of_patience = 500;
  for (int round = 0; round < 2 * rounds_of_patience; ++round) {
    const pid_t earlier = holder();
    if (earlier == 0) break;
    if (earlier > 0 && round % rounds_of_patience == 0) ::kill(earlier, round == 0 ? SIGTERM : SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return lock;
}

}  // namespace sbx
