#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>

#include "platform/linux/call/call.hpp"
#include "platform/supervisor/daemon_link.hpp"

namespace sbx {

/// Reports refusals to the daemon, and holds the calls that the user may yet allow.
class HeldCalls {
 public:
  explicit HeldCalls(DaemonLink& link) : link_(link) {}

  /// On a thread of the gate. Returns whether the call is to be judged again.
  bool report(const Violation& violation, Call& call);
  /// On a thread of the gate. See `GateState::Dialler`.
  std::optional<order::Release> dial(Call& call, const Destination& destination, bool blocks);
  /// See `Staging::Judge`.
  std::vector<std::string> decide(report::Staged staged);
  order::Release redact(report::Redaction wanted);
  void release(const order::Release& release);
  /// Fails the held calls, and holds no later ones.
  void stop_holding();

 private:
  /// 0 if the call cannot be held.
  std::int64_t take_ticket(const Call* call);
  std::optional<order::Release> wait(std::int64_t ticket, const Call* call);

  DaemonLink& link_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::int64_t, std::optional<order::Release>> answers_;
  std::int64_t last_ticket_ = 0;
  bool holding_ = true;
};

}  // namespace sbx
