#pragma once

#include <optional>

#include "platform/linux/wall.hpp"
#include "platform/supervision.hpp"

namespace sbx {

/// A run's first process, from the fork to its `execve`. That call is already trapped, so the gate must
/// serve the listener before the start can end.
class FirstProcess {
 public:
  /// Returns once the process is confined, and throws if it could not be. The warden must have one thread.
  explicit FirstProcess(const Wall& wall) : FirstProcess(&wall) {}
  /// One with neither a wall nor a gate.
  static FirstProcess unconfined() { return FirstProcess(nullptr); }

  /// Tells the process, which has been waiting, what to become.
  void launch(const order::Launch& launch);
  /// Ends a process that was never launched.
  void discard() const;
  [[nodiscard]] bool is_waiting() const;

  [[nodiscard]] pid_t id() const { return id_; }
  Fd take_listener() { return std::move(listener_); }
  /// Once the process has ended: why its program could not be executed, if so.
  [[nodiscard]] std::optional<report::NotStarted> failure() const;

 private:
  explicit FirstProcess(const Wall* wall);

  pid_t id_;
  Fd socket_;
  Fd orders_;
  Fd listener_;
};

/// Gives up all that a command must not have. The warden performs the command's calls, so it does too.
void drop_privileges();

}  // namespace sbx
