#pragma once

#include <atomic>
#include <functional>

#include "platform/linux/gate/call.hpp"
#include "platform/linux/gate/system_calls.hpp"

namespace sbx {

/// Serves the trapped calls of one run, on threads of its own, for as long as the process lives.
/// One thread receives at a time. Before it blocks, it starts the next.
class Gate {
 public:
  /// Takes a refusal, and returns whether the call is to be judged again. It may hold the call meanwhile.
  using Reporter = std::function<bool(const Violation&, Call&)>;

  Gate(GateState& state, Fd listener, Reporter reporter);

 private:
  void start_receiver();
  void receive();
  Reply judge(const seccomp_notif& notification, const std::function<void()>& step_aside);
  /// Nothing if the call is to be judged again.
  std::optional<Reply> judge_once(const GatedCall& row, Call& call);
  void answer(const seccomp_notif& notification, const Reply& reply) const;

  GateState& state_;
  Fd listener_;
  Reporter reporter_;
  std::atomic<int> threads_ = 0;
};

}  // namespace sbx
