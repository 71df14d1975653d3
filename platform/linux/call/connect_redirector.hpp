#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "platform/posix/fd.hpp"
#include "platform/posix/internet.hpp"
#include "platform/supervision/supervision.hpp"

namespace sbx {

class Call;
struct CallersSocket;
struct Reply;

/// Leads a command's TCP socket to the daemon. It connects the socket to a loopback port of the warden's,
/// accepts that one connection, and hands the accepted end over. So the daemon knows whose each connection
/// is, and has no port that anyone else could use.
class ConnectRedirector {
 public:
  /// Returns what the command's `connect` should.
  Reply lead(const Call& call, const CallersSocket& socket, Service service, std::int64_t ticket = 0);
  /// Connects the socket to a closed port, so that it hears of the refusal as it would from a real peer.
  /// One that is connecting or connected already gets the kernel's answer about that.
  Reply lead_nowhere(const Call& call, const CallersSocket& socket);

  /// Has the daemon answer the queries that are sent to this address by UDP. Returns whether it does.
  bool serve_names_at(const IpAddress& address);

  // For a non-blocking socket while the daemon is still connecting. The socket is left to knock at a port
  // that drops its SYN, so it waits as it would for a slow peer. Then we connect to it from that port, which
  // TCP allows; or close the port, and its next try is refused.
  Reply park(const Call& call, const CallersSocket& socket, std::int64_t ticket);
  /// Takes every release. Returns whether it was the last word on a socket that is or will be parked.
  bool settle(const order::Release& release);

 private:
  struct Parked {
    Fd port;
    std::optional<Endpoint> caller;
    std::string label;
    std::optional<int> error;
  };

  void open();
  void complete(std::int64_t ticket);

  std::mutex mutex_;
  std::map<std::int64_t, Parked> parked_;
  std::set<IpAddress> name_servers_;
  Fd listener_;
  Fd deaf_;  ///< Holds a port on which nothing listens.
};

}  // namespace sbx
