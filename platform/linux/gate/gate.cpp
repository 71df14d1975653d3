#include "platform/linux/gate/gate.hpp"

#include <poll.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "platform/linux/call/tree_lock.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/policy_error.hpp"

namespace sbx {
namespace {

/// So many calls may block or be held at once. One more fails with EAGAIN.
constexpr int max_threads = 512;

// From Linux 6.6: the caller and the gate take turns on one core, which saves two wake-ups for each call.
constexpr unsigned long set_listener_flags = SECCOMP_IOW(4, std::uint64_t);
constexpr unsigned long synchronous_wake_up = 1;

bool has_callers(int listener) {
  pollfd state{listener, POLLIN, 0};
  return ::poll(&state, 1, 0) <= 0 || (state.revents & POLLHUP) == 0;
}

/// The warden's copy is closed before the caller runs on. Otherwise executing a file that was just
/// written would fail with ETXTBSY.
Reply deliver(const Call& call, Reply reply) {
  return reply.type == Reply::Type::descriptor ? Reply::value(call.give(reply.fd.get(), reply.close_on_exec))
                                               : std::move(reply);
}

/// A refusal is reported also if no descriptor is left to read its caller's name with.
void name_caller(Violation& violation, const Call& call) {
  try {
    violation.pid = call.process();
    violation.program = call.program();
  } catch (const SystemError&) {
    violation.pid = call.thread();
  }
}

}  // namespace

Gate::Gate(GateState& state, Fd listener, Reporter reporter)
    : state_(state), listener_(std::move(listener)), reporter_(std::move(reporter)) {
  ::ioctl(listener_.get(), set_listener_flags, synchronous_wake_up);
  start_receiver();
  std::thread([this] { watch(); }).detach();
}

void Gate::start_receiver() {
  // Counted first, since it may take the next call before this thread runs on.
  ++threads_;
  try {
    std::thread([this] {
      receive();
      --threads_;
    }).detach();
  } catch (...) {
    --threads_;
    throw;
  }
}

void Gate::relieve(std::uint32_t turn) {
  if (turn_ == turn && threads_ >= max_threads) throw SystemError(EAGAIN, "too many blocked calls");
  if (std::uint32_t expected = turn; !turn_.compare_exchange_strong(expected, turn + 1)) return;
  try {
    start_receiver();
  } catch (const std::system_error&) {
    turn_ = turn;
    throw;
  }
}

void Gate::watch() {
  constexpr std::chrono::milliseconds patience{20};
  for (;;) {
    const std::uint32_t turn = turn_;
    std::this_thread::sleep_for(patience);
    if (turn_ != turn) continue;
    try {
      if (turn % 2 == 1) relieve(turn);
    } catch (const std::system_error&) {
      continue;
    }
    // An idle run costs no CPU.
    watchdog_asleep_ = true;
    if (turn % 2 == 0 && turn_ == turn) watchdog_asleep_.wait(true);
  }
}

void Gate::receive() {
  for (std::uint32_t last_caller = 0;;) {
    seccomp_notif notification{};
    if (::ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_RECV, &notification) != 0) {
      if (has_callers(listener_.get())) continue;
      return;
    }
    std::uint32_t turn = ++turn_;
    if (watchdog_asleep_ && watchdog_asleep_.exchange(false)) watchdog_asleep_.notify_one();
    const Reply reply = judge(notification, [this, turn] { relieve(turn); });
    // Taking turns would gather all the threads of a program such as `rg` on one core.
    const bool is_another = std::exchange(last_caller, notification.pid) != notification.pid;
    if (is_another) ::ioctl(listener_.get(), set_listener_flags, 0);
    answer(notification, reply);
    if (is_another) ::ioctl(listener_.get(), set_listener_flags, synchronous_wake_up);
    if (!turn_.compare_exchange_strong(turn, turn + 1)) return;
  }
}

Reply Gate::judge(const seccomp_notif& notification, const std::function<void()>& step_aside) {
  const SystemCall* row = trap_for(notification.data);
  if (row == nullptr) return Reply::error(ENOSYS);
  for (;;) {
    Call call(state_, listener_.get(), notification, step_aside);
    try {
      if (auto reply = judge_once(*row, call)) return std::move(*reply);
    } catch (const std::system_error& error) {
      return Reply::error(error.code().value());
    } catch (const std::bad_alloc&) {
      return Reply::error(ENOMEM);
    }
  }
}

std::optional<Reply> Gate::judge_once(const SystemCall& row, Call& call) {
  Staging& staging = state_.protection.staging;
  try {
    if (staging.is_due(&call)) throw Undecided();
    return deliver(call, row.handle(call));
  } catch (const Undecided&) {
    call.step_aside();
    staging.conclude();
    return std::nullopt;
  } catch (const NeedsOtherLock&) {
    return judge_once(row, call);
  } catch (const NeedsRedaction& need) {
    call.step_aside();
    call.redactions.emplace_back(need.request, staging.redact(need.request));
    return judge_once(row, call);
  } catch (const PolicyError&) {
    // A directory on the way is closed.
    return Reply::error(EACCES);
  } catch (const Outdated&) {
    return std::nullopt;
  } catch (Refusal& refusal) {
    Violation& violation = refusal.violation;
    if (violation.kind == Kind::system) violation.operation = row.name;
    name_caller(violation, call);
    call.confirm();
    if (reporter_(violation, call)) return std::nullopt;
    return Reply::error(refusal.error);
  }
}

void Gate::answer(const seccomp_notif& notification, const Reply& reply) const {
  seccomp_notif_resp response{
      notification.id, std::max(reply.result, 0L), static_cast<int>(std::min(reply.result, 0L)),
      reply.type == Reply::Type::proceed ? static_cast<unsigned>(SECCOMP_USER_NOTIF_FLAG_CONTINUE) : 0U};
  // This fails only if the caller has died.
  uninterrupted([&] { return ::ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_SEND, &response); });
}

}  // namespace sbx
