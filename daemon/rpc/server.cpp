#include "daemon/rpc/server.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <algorithm>

#include "daemon/loop/log.hpp"
#include "daemon/rpc/connection.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/shortage.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"
#include "protocol/rpc/line_buffer.hpp"

namespace sbx {
namespace {

constexpr std::size_t max_clients = 2048;

}  // namespace

Server::Listener::Listener(EventLoop& loop, std::string at, Socket as, Fd socket)
    : path(std::move(at)), kind(as), watch(loop, std::move(socket)), retry(loop) {
  ::lstat(path.c_str(), &file);
}

bool Server::Listener::is_reachable() const {
  FileStatus named{};
  return ::lstat(path.c_str(), &named) == 0 && same_file(named, file);
}

Server::Server(EventLoop& loop, const DaemonPaths& paths, Fd lock,
               std::function<Connection::Service(Socket)> serve)
    : loop_(loop),
      paths_(paths),
      serve_(std::move(serve)),
      lock_(std::move(lock)),
      reserve_(open_file("/dev/null", O_RDONLY)) {}

bool Server::holds_the_lock() const {
  FileStatus named{};
  return lock_ && ::lstat((paths_.runtime_directory + "/lock").c_str(), &named) == 0 &&
         same_file(named, status_of(lock_.get()));
}

bool Server::is_reachable() const {
  return holds_the_lock() && std::ranges::all_of(listeners_, &Listener::is_reachable);
}

void Server::listen(const ActivatedSockets& inherited) {
  for (const Socket kind : {Socket::admin, Socket::broker}) {
    const std::string path = socket_path(paths_.runtime_directory, kind);
    Listener& listener = listeners_.emplace_back(
        loop_, path, kind,
        inherited.sockets.empty() ? listen_at(path) : duplicate(inherited.sockets.at(kind).get()));
    listener.watch.when_readable([this, &listener] { accept(listener); });
  }
}

void Server::stop_listening() {
  for (const Listener& listener : listeners_) {
    if (!paths_.is_activated && holds_the_lock() && listener.is_reachable()) ::unlink(listener.path.c_str());
  }
  listeners_.clear();
}

void Server::accept(Listener& listener) {
  Fd socket = try_accept(listener.watch.fd());
  const Callback again = [this, &listener] { accept(listener); };
  if (!socket && errno != EAGAIN) {
    const int error = errno;
    if (is_shortage(error) && turn_away_for_want(listener))
      log_error(SystemError(error, "a client was turned away").what());
    // The socket may stay readable, so waiting for that would spin.
    return listener.retry.start(std::chrono::milliseconds(100), again);
  }
  listener.watch.when_readable(again);
  if (socket) admit(std::move(socket), listener.kind);
}

bool Server::turn_away_for_want(const Listener& listener) {
  reserve_.close();
  Fd socket = try_accept(listener.watch.fd());
  const bool came = static_cast<bool>(socket);
  if (came) {
    turn_away(socket, {Fault::limit_exceeded,
                       "the daemon has too many open files; wait for some of its runs to end, or end some of "
                       "its clients"});
  }
  socket.close();
  reserve_ = Fd(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  return came;
}

void Server::admit(Fd socket, Socket kind) {
  if (const Peer peer = peer_of(socket.get()); peer.user != ::geteuid()) {
    log_error("refused a client of user " + std::to_string(peer.user));
    turn_away(socket, {Fault::forbidden, "this daemon serves only its own user"});
  } else if (connections_.size() >= max_clients) {
    turn_away(socket, {Fault::limit_exceeded, "2,048 clients are connected; close some"});
  } else {
    const auto client =
        std::make_shared<Connection>(loop_, std::move(socket), max_request_bytes, serve_(kind));
    connections_[client] =
        client->on_close([this, weak = std::weak_ptr(client)] { connections_.erase(weak.lock()); });
  }
}

}  // namespace sbx
