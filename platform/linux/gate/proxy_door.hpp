#pragma once

#include <mutex>

#include "platform/posix/fd.hpp"
#include "platform/supervision.hpp"

namespace sbx {

class Call;
struct CallersSocket;
struct Reply;

/// Leads a command's TCP socket to the daemon. It connects the socket to a loopback port of the warden's,
/// accepts that one connection, and hands the accepted end over. So the daemon knows whose each connection
/// is, and has no port that anyone else could use.
class ProxyDoor {
 public:
  /// Returns what the command's `connect` should.
  Reply lead(const Call& call, const CallersSocket& socket, Service service, std::int64_t ticket = 0);
  /// Connects the socket to a closed port, so that it hears of the refusal as it would from a real peer.
  /// One that is connecting or connected already gets the kernel's answer about that.
  Reply lead_nowhere(const Call& call, const CallersSocket& socket);

 private:
  void open();

  std::mutex mutex_;
  Fd listener_;
  Fd deaf_;  ///< Holds a port on which nothing listens.
};

}  // namespace sbx
