#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "platform/posix/fd.hpp"

namespace sbx {

/// The daemon's one reader of the system's log. It passes each refusal to the supervisor whose tag it has.
class LogStream {
 public:
  static constexpr std::size_t tag_size = 36;

  LogStream() = default;
  LogStream(const LogStream&) = delete;
  LogStream& operator=(const LogStream&) = delete;
  ~LogStream() { stop(); }

  /// A pipe that gives a new tag, and then the lines with that tag. They get lost if it is full.
  Fd subscribe();

 private:
  void keep_running();
  void stop();
  void read(const Fd& output);
  void route(std::string_view line);

  std::mutex routes_mutex_;
  std::map<std::string, Fd> routes_;

  std::mutex process_mutex_;
  Fd lifeline_;  ///< `log` is ended when this closes, so also when the daemon is killed.
  std::thread reader_;
  std::atomic<bool> running_ = false;
  std::optional<std::chrono::steady_clock::time_point> started_at_;
};

}  // namespace sbx
