#pragma once

#include <map>
#include <string>
#include <vector>

#include "platform/posix/fd.hpp"
#include "platform/posix/places.hpp"
#include "protocol/rpc/methods.hpp"
#include "protocol/rpc/rpc_error.hpp"

// How a process becomes the user's one daemon, and comes by its sockets.
namespace sbx {

/// The listening sockets that a service manager holds and has passed on.
struct ActivatedSockets {
  std::string directory;  ///< Empty if there are none.
  std::map<Socket, Fd> sockets;

  /// Tells them apart by their file names. Throws unless they are none, or both of ours in one folder.
  explicit ActivatedSockets(std::vector<Fd> listeners);
  /// Answers the clients that wait there. The manager would else start the daemon for them again and again.
  void turn_all_away(const RpcError& error) const;
};

/// It does not wait, and a client that has gone is no error.
void turn_away(const Fd& client, const RpcError& error);

/// Takes the lock that makes this the user's one daemon. None if another process has it, or if a service
/// manager listens there and this process is not its.
Fd take_daemon_lock(const std::string& runtime_directory, bool is_activated);

/// Takes a lock that each life of a daemon holds to its end, where it outlasts the runtime directory. An
/// earlier life that still has it is one that no client can find any more, and is ended.
Fd take_liveness_lock(const std::string& file);

}  // namespace sbx
