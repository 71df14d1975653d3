#pragma once

#include <optional>

#include "daemon/loop/event_loop.hpp"

namespace sbx {

/// A run's time-out, which stands still while the run waits for a person.
class TimeLimit {
 public:
  /// It starts stopped. Without `seconds` it never expires.
  TimeLimit(EventLoop& loop, std::optional<double> seconds, Callback expired)
      : timer_(loop), expired_(std::move(expired)) {
    if (seconds) left_ = from_seconds(*seconds);
  }

  void set_running(bool running) {
    if (!left_ || running == since_.has_value()) return;
    if (running) {
      since_ = Clock::now();
      timer_.start(*left_, expired_);
    } else {
      *left_ -= Clock::now() - *std::exchange(since_, std::nullopt);
      timer_.stop();
    }
  }

 private:
  Timer timer_;
  Callback expired_;
  std::optional<Clock::duration> left_;
  std::optional<Clock::time_point> since_;
};

}  // namespace sbx
