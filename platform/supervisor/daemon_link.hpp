#pragma once

#include <mutex>
#include <optional>

#include "platform/supervision/descriptors.hpp"
#include "platform/supervision/supervision.hpp"
#include "protocol/rpc/line_buffer.hpp"

namespace sbx {

/// A supervisor's end of its channel.
class DaemonLink {
 public:
  /// Reads once, blocking if nothing waits. False when the daemon has gone.
  bool fill();
  std::optional<Order> next();
  /// Any thread may call this. It blocks while the daemon is behind, and does nothing once that has gone.
  void send(const Report& report);

 private:
  int socket_ = supervisor_fd::channel;
  LineBuffer lines_{max_reply_bytes};
  std::mutex send_mutex_;
};

}  // namespace sbx
