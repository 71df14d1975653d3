#pragma once

#include <list>
#include <memory>
#include <set>
#include <string>

#include "daemon/event_loop.hpp"
#include "protocol/methods.hpp"

namespace sbx {

struct Broker;
class Connection;

/// Takes the lock that makes this the user's one daemon. None if another process has it.
Fd take_daemon_lock(const std::string& runtime_directory);

/// The two listening sockets and their clients.
class Server {
 public:
  /// Holding the lock, it may replace the sockets of a daemon that died.
  Server(Broker& broker, Fd lock);

  void listen();
  /// Removes the sockets. Clients that are connected stay so.
  void stop_listening();
  /// Lets the next daemon start.
  void release_lock() { lock_.close(); }
  void forget(const std::shared_ptr<Connection>& connection) { connections_.erase(connection); }
  [[nodiscard]] std::size_t clients() const { return connections_.size(); }

 private:
  struct Listener {
    Listener(EventLoop& loop, const std::string& at, Socket as);
    std::string path;
    Socket kind;
    Watch watch;
    Timer retry;
  };

  void accept(Listener& listener);
  void admit(Fd socket, Socket kind);
  [[nodiscard]] bool holds_the_lock() const;
  void watch_the_lock();

  Broker& broker_;
  Fd lock_;
  Timer lock_watch_;
  std::list<Listener> listeners_;
  std::set<std::shared_ptr<Connection>> connections_;
};

}  // namespace sbx
