#pragma once

#include <memory>

#include "daemon/loop/event_loop.hpp"

namespace sbx {

/// Calls back when several steps are all done, and `start` has said that no more will be added.
class Countdown {
 public:
  explicit Countdown(Callback then) : state_(std::make_shared<State>(State{std::move(then)})) {}

  /// Returns what the step calls, once, when it is done.
  [[nodiscard]] Callback step() const {
    ++state_->left;
    return [state = state_] { state->count(); };
  }
  void start() const { state_->count(); }

 private:
  struct State {
    Callback then;
    int left = 1;

    void count() {
      if (--left == 0) then();
    }
  };
  std::shared_ptr<State> state_;
};

}  // namespace sbx
