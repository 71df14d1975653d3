#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "daemon/loop/event_loop.hpp"
#include "policy/network/network_rules.hpp"

namespace sbx {

class RunNetwork;

struct Traffic {
  std::int64_t connections = 0;
  std::int64_t sent = 0;
  std::int64_t received = 0;
};

struct Caller {
  std::string program;
  int pid = 0;
};

/// One connection of a command, served by the daemon. It lives until it ends by itself.
class ServedConnection {
 public:
  /// How many there are, of all runs.
  static std::size_t count() { return alive; }

  ServedConnection() { ++alive; }
  ServedConnection(const ServedConnection&) = delete;
  ServedConnection& operator=(const ServedConnection&) = delete;
  virtual ~ServedConnection() { --alive; }

  /// Gives a tunnel the command's end, once the command has been told that it is connected.
  virtual void adopt(Fd client) = 0;
  /// Whether these rules would still allow where it leads.
  [[nodiscard]] virtual bool is_allowed_under(const NetworkRules& rules) const = 0;
  /// Whether the command has sent something that has not been judged yet.
  [[nodiscard]] virtual bool has_unread_request() = 0;
  /// Whether it is git's untouched tunnel to that host, on which no more than a refusal has come.
  [[nodiscard]] virtual bool is_gits_first_try(const Destination& destination) const = 0;
  /// Resets both ends, so that neither takes what it has for the whole.
  virtual void abort() = 0;
  /// The command has gone. What it has sent is still delivered, for a few seconds.
  virtual void wind_down() = 0;

 private:
  static inline std::size_t alive = 0;
};

struct LinkOrigin {
  EventLoop& loop;
  std::weak_ptr<RunNetwork> network;
  Caller caller;
};

/// Serves HTTP, CONNECT or SOCKS5, whichever the client speaks.
std::shared_ptr<ServedConnection> serve_proxy(LinkOrigin origin, Fd client);
/// Serves DNS over TCP from the session's table of names.
std::shared_ptr<ServedConnection> serve_names(LinkOrigin origin, Fd client);
/// Serves the SSH agent protocol, in front of the user's agent at that path.
std::shared_ptr<ServedConnection> serve_agent(LinkOrigin origin, Fd client, const std::string& users_agent);
/// Connects for a command's own `connect`, and calls `ready` with its errno, or with 0 before `adopt`.
/// A caller that does not block is first told EINPROGRESS if connecting takes a while.
std::shared_ptr<ServedConnection> serve_tunnel(LinkOrigin origin, const Destination& destination, bool blocks,
                                               std::function<void(int)> ready);

}  // namespace sbx
