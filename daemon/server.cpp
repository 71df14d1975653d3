#include "daemon/server.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>

#include "daemon/broker.hpp"
#include "daemon/connection.hpp"
#include "daemon/log.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"
#include "protocol/message.hpp"

namespace sbx {
namespace {

constexpr std::size_t max_clients = 2048;

/// It does not wait, and a client that has gone is no error.
void turn_away(const Fd& socket, const RpcError& error) {
  const std::string line = error_line(nullptr, error);
  ::send(socket.get(), line.data(), line.size(), MSG_NOSIGNAL);
}

}  // namespace

Fd take_daemon_lock(const std::string& runtime_directory) {
  make_private_directory(runtime_directory);
  Fd lock = open_file(runtime_directory + "/lock", O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) throw SystemError(errno, "cannot lock " + runtime_directory);
  return {};
}

Server::Listener::Listener(EventLoop& loop, const std::string& at, Socket as)
    : path(at), kind(as), watch(loop, listen_at(at)), retry(loop) {}

Server::Server(Broker& broker, Fd lock) : broker_(broker), lock_(std::move(lock)), lock_watch_(broker.loop) {}

bool Server::holds_the_lock() const {
  FileStatus named{};
  return lock_ && ::lstat((broker_.site.runtime_directory + "/lock").c_str(), &named) == 0 &&
         same_file(named, status_of(lock_.get()));
}

/// A logout removes the runtime directory. No client can find this daemon then, so it ends with its work.
void Server::watch_the_lock() {
  lock_watch_.start(std::chrono::seconds(5), [this] {
    if (holds_the_lock() || !broker_.runs.active().empty()) return watch_the_lock();
    log_info("the runtime directory has gone");
    broker_.shut_down([] {});
  });
}

void Server::listen() {
  watch_the_lock();
  for (const Socket kind : {Socket::admin, Socket::broker}) {
    Listener& listener =
        listeners_.emplace_back(broker_.loop, socket_path(broker_.site.runtime_directory, kind), kind);
    listener.watch.when_readable([this, &listener] { accept(listener); });
  }
}

void Server::stop_listening() {
  // Without the lock, those are another daemon's sockets by now.
  for (const Listener& listener : listeners_) {
    if (holds_the_lock()) ::unlink(listener.path.c_str());
  }
  listeners_.clear();
}

void Server::accept(Listener& listener) {
  Fd socket = try_accept(listener.watch.fd());
  const Action again = [this, &listener] { accept(listener); };
  if (!socket && errno != EAGAIN) {
    // Out of descriptors, most likely. The socket stays readable, so waiting for that would spin.
    log_error(SystemError(errno, "accept").what());
    return listener.retry.start(std::chrono::milliseconds(100), again);
  }
  listener.watch.when_readable(again);
  if (socket) admit(std::move(socket), listener.kind);
}

void Server::admit(Fd socket, Socket kind) {
  if (const Peer peer = peer_of(socket.get()); peer.user != ::geteuid()) {
    log_error("refused a client of user " + std::to_string(peer.user));
    turn_away(socket, {Fault::forbidden, "this daemon serves only its own user"});
  } else if (connections_.size() >= max_clients) {
    turn_away(socket, {Fault::limit_exceeded, "2,048 clients are connected; close some"});
  } else {
    connections_.insert(std::make_shared<Connection>(broker_, std::move(socket), kind));
  }
}

}  // namespace sbx
