#include "platform/linux/warden/held_calls.hpp"

namespace sbx {

bool HeldCalls::report(const Violation& violation, Call& call) {
  const std::int64_t ticket = is_asked_in_place(violation) ? take_ticket(&call) : 0;
  link_.send(report::Refused{violation, ticket, call.judgement().generation});
  const auto release = ticket != 0 ? wait(ticket, &call) : std::nullopt;
  return release && release->judge_again;
}

std::optional<order::Release> HeldCalls::dial(Call& call, const Destination& destination, bool blocks) {
  const std::int64_t ticket = take_ticket(&call);
  if (ticket == 0) return std::nullopt;
  link_.send(report::Dial{ticket, destination, blocks, call.program(), call.process()});
  return wait(ticket, &call);
}

std::vector<std::string> HeldCalls::decide(report::Staged staged) {
  staged.ticket = take_ticket(nullptr);
  if (staged.ticket == 0) return {};
  link_.send(staged);
  return wait(staged.ticket, nullptr).value_or(order::Release{}).accepted;
}

order::Release HeldCalls::redact(report::Redaction wanted) {
  wanted.ticket = take_ticket(nullptr);
  if (wanted.ticket != 0) link_.send(wanted);
  return (wanted.ticket != 0 ? wait(wanted.ticket, nullptr) : std::nullopt)
      .value_or(
          order::Release{.ticket = 0, .judge_again = false, .error = EACCES, .text = "the run is ending"});
}

std::int64_t HeldCalls::take_ticket(const Call* call) {
  try {
    if (call != nullptr) call->step_aside();
  } catch (const std::system_error&) {
    // With no thread left to serve the others, this call fails at once, and is still reported.
    return 0;
  }
  const std::scoped_lock lock(mutex_);
  if (!holding_) return 0;
  answers_[++last_ticket_] = std::nullopt;
  return last_ticket_;
}

std::optional<order::Release> HeldCalls::wait(std::int64_t ticket, const Call* call) {
  // The kernel does not tell when a caller dies.
  constexpr std::chrono::milliseconds between_looks{200};
  std::unique_lock lock(mutex_);
  while (!answers_[ticket] && holding_ && (call == nullptr || call->is_waiting()))
    changed_.wait_for(lock, between_looks);
  const std::optional<order::Release> answer = answers_.extract(ticket).mapped();
  lock.unlock();
  if (!answer) link_.send(report::Abandoned{ticket});
  return answer;
}

void HeldCalls::release(const order::Release& release) {
  const std::scoped_lock lock(mutex_);
  if (const auto held = answers_.find(release.ticket); held != answers_.end()) held->second = release;
  changed_.notify_all();
}

void HeldCalls::stop_holding() {
  const std::scoped_lock lock(mutex_);
  holding_ = false;
  changed_.notify_all();
}

}  // namespace sbx
