#pragma once

#include <optional>
#include <string_view>

#include "daemon/loop/event_loop.hpp"

namespace sbx {

/// Reads one of a command's output pipes. While it is paused, the full pipe holds the command up.
class OutputPump {
 public:
  /// The sink returns false to pause the pump.
  using Sink = std::function<bool(std::string_view)>;

  OutputPump(EventLoop& loop, Fd pipe, Sink sink);

  void resume();
  /// Passes on what is in the pipe now, paused or not. It does not wait for writers that are left.
  void drain();
  /// The command's next write gets SIGPIPE.
  void close();
  /// Returns the pipe for someone else to read, until `take_back`. None if it is closed or lent already.
  Fd lend();
  void take_back();
  [[nodiscard]] bool has_lent() const { return static_cast<bool>(lent_); }

 private:
  void wait();
  /// Returns how many bytes it passed on.
  std::size_t pass_on(std::size_t limit);

  EventLoop& loop_;
  std::optional<Watch> pipe_;
  Fd lent_;  ///< Out of the loop, which each write would else wake.
  Sink sink_;
  bool waiting_ = false;
  bool paused_ = false;
};

}  // namespace sbx
