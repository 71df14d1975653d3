#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>
#include "platform/posix/internet.hpp"
#include "platform/supervision/descriptors.hpp"
#include "platform/supervisor/daemon_link.hpp"

namespace sbx {

/// For back ends without a gate: ports at which a run's commands knock, whose connections go to the daemon.
class Bridge {
 public:
  struct Port {
    Fd listener;
    /// For a tunnel, the address at which the command knocked is where it wants to go.
    Service service;
  };
  struct Caller {
    std::string program;
    int pid = 0;
  };
  /// Who of the run has connected from one endpoint to the other. Nothing drops the connection.
  using Identifier = std::function<std::optional<Caller>(const Endpoint& from, const Endpoint& to)>;

  Bridge(DaemonLink& link, std::vector<Port> ports, Identifier identify,
         int connections = supervisor_fd::connections);

  [[nodiscard]] std::vector<int> sources() const;
  /// Takes the connections that wait.
  void attend();
  /// For a dial, or for a connection that the daemon has received.
  void release(const order::Release& release);

 private:
  void take(Fd socket, Service service);

  DaemonLink& link_;
  std::vector<Port> ports_;
  Identifier identify_;
  int connections_;
  /// macOS empties a socket, and shuts it for reading, if its only descriptor is on the way to another
  /// process. So one that is no tunnel gets a ticket too, which the daemon releases once it has the socket.
  std::map<std::int64_t, Fd> sent_;
  std::map<std::int64_t, std::pair<Fd, Handover>> dialled_;
  std::int64_t last_ticket_ = 0;
};

}  // namespace sbx
