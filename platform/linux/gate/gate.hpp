#pragma once

#include <atomic>
#include <functional>

#include "platform/linux/call/call.hpp"
#include "platform/linux/gate/system_calls.hpp"

namespace sbx {

/// Serves the trapped calls of one run, on threads of its own, for as long as the process lives.
/// One thread receives at a time. It starts the next before it blocks, and a watchdog does so when a call
/// is slow that nobody expected to be.
class Gate {
 public:
  /// Takes a refusal, and returns whether the call is to be judged again. It may hold the call meanwhile.
  using Reporter = std::function<bool(const Violation&, Call&)>;

  Gate(GateState& state, Fd listener, Reporter reporter);

 private:
  void start_receiver();
  void receive();
  void watch();
  /// Starts another receiver, unless the call of that turn has ended or one was started for it.
  void relieve(std::uint32_t turn);
  Reply judge(const seccomp_notif& notification, const std::function<void()>& step_aside);
  /// Nothing if the call is to be judged again.
  std::optional<Reply> judge_once(const SystemCall& row, Call& call);
  void answer(const seccomp_notif& notification, const Reply& reply) const;

  GateState& state_;
  Fd listener_;
  Reporter reporter_;
  std::atomic<int> threads_ = 0;
  /// Odd while the receiver serves a call.
  std::atomic<std::uint32_t> turn_ = 0;
  std::atomic<bool> watchdog_asleep_ = false;
};

}  // namespace sbx
