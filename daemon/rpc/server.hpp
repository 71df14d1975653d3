#pragma once

#include <list>
#include <memory>
#include <set>
#include <string>

#include "daemon/loop/event_loop.hpp"
#include "daemon/rpc/connection.hpp"
#include "daemon/startup/daemon_paths.hpp"
#include "daemon/startup/instance_lock.hpp"
#include "platform/posix/files.hpp"
#include "protocol/rpc/methods.hpp"

namespace sbx {

/// The two listening sockets and their clients.
class Server {
 public:
  /// Holding the lock, it may replace the sockets of a daemon that died.
  Server(EventLoop& loop, const DaemonPaths& paths, Fd lock,
         std::function<Connection::Service(Socket)> serve);

  /// On the service manager's sockets, or if there are none on its own.
  void listen(const ActivatedSockets& inherited);
  /// Removes the sockets that it made. Clients that are connected stay so.
  void stop_listening();
  /// Lets the next daemon start.
  void release_lock() { lock_.close(); }
  /// A logout removes the runtime directory, and a service manager replaces the sockets.
  [[nodiscard]] bool is_reachable() const;
  [[nodiscard]] std::size_t clients() const { return connections_.size(); }

 private:
  struct Listener {
    Listener(EventLoop& loop, std::string at, Socket as, Fd socket);
    [[nodiscard]] bool is_reachable() const;

    std::string path;
    Socket kind;
    FileStatus file{};
    Watch watch;
    Timer retry;
  };

  void accept(Listener& listener);
  /// Tells the next client that no descriptor is left for it. Returns whether there was one to tell.
  bool turn_away_for_want(const Listener& listener);
  void admit(Fd socket, Socket kind);
  [[nodiscard]] bool holds_the_lock() const;

  EventLoop& loop_;
  const DaemonPaths& paths_;
  std::function<Connection::Service(Socket)> serve_;
  Fd lock_;
  Fd reserve_;  ///< Given up for a moment when there is no other descriptor.
  std::list<Listener> listeners_;
  std::map<std::shared_ptr<Connection>, std::shared_ptr<Callback>> connections_;
};

}  // namespace sbx
