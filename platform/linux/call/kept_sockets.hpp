#pragma once

#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "platform/posix/fd.hpp"

namespace sbx {

/// Where the host forbids `pidfd_getfd`, the gate makes the run's sockets itself and keeps a copy of each,
/// known by its inode. Whatever it then judges and does, it does to that copy, which no command can swap.
/// A copy keeps its socket open, so it is given up as early as can be.
class KeptSockets {
 public:
  enum class Use : std::uint8_t { connected, listening };

  /// Throws ENOBUFS if the run holds too many sockets that are not yet in use.
  void make_room();
  /// The run must have the socket already, or a sweep would take it for closed.
  void keep(Fd socket);
  /// Another copy; none if the socket is not kept.
  [[nodiscard]] Fd find(ino_t inode);
  /// For a socket that needs no more calls from the gate.
  void release(const Fd& socket, Use use);
  /// What became of one of the latest sockets that were released.
  [[nodiscard]] std::optional<Use> use_of(ino_t inode);
  /// Closes the copies of sockets that no process of the run has, which frees their addresses.
  void sweep();

 private:
  static constexpr std::size_t first_sweep = 32;

  void sweep_locked();

  std::mutex mutex_;
  std::map<ino_t, Fd> kept_;
  std::deque<std::pair<ino_t, Use>> released_;
  std::size_t next_sweep_ = first_sweep;
};

/// What a further `connect` on a TCP socket gives, as far as the kernel's tables tell.
int error_of_second_connect(ino_t inode);

}  // namespace sbx
