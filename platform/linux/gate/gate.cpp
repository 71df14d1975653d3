#include "platform/linux/gate/gate.hpp"

#include <poll.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <thread>

namespace sbx {
namespace {

/// So many calls may block or be held at once. One more fails with EAGAIN.
constexpr int max_threads = 512;

// From Linux 6.6: the caller and the gate take turns on one core, which saves two wake-ups for each call.
constexpr unsigned long set_listener_flags = SECCOMP_IOW(4, std::uint64_t);
constexpr unsigned long synchronous_wake_up = 1;

const GatedCall* row_for(const seccomp_data& data) {
  const auto table = gated_calls();
  const auto row = std::ranges::find_if(table, [&](const GatedCall& call) {
    return call.number == data.nr && call.when.holds(data.args[call.when.argument]);
  });
  return row == table.end() ? nullptr : &*row;
}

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

}  // namespace

Gate::Gate(GateState& state, Fd listener, Reporter reporter)
    : state_(state), listener_(std::move(listener)), reporter_(std::move(reporter)) {
  ::ioctl(listener_.get(), set_listener_flags, synchronous_wake_up);
  start_receiver();
}

void Gate::start_receiver() {
  if (threads_ >= max_threads) throw SystemError(EAGAIN, "too many blocked calls");
  std::thread([this] {
    receive();
    --threads_;
  }).detach();
  ++threads_;
}

void Gate::receive() {
  bool replaced = false;
  const std::function<void()> step_aside = [&] {
    if (!replaced) start_receiver();
    replaced = true;
  };
  while (!replaced) {
    seccomp_notif notification{};
    if (::ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_RECV, &notification) == 0) {
      answer(notification, judge(notification, step_aside));
    } else if (!has_callers(listener_.get())) {
      return;
    }
  }
}

Reply Gate::judge(const seccomp_notif& notification, const std::function<void()>& step_aside) {
  const GatedCall* row = row_for(notification.data);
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

std::optional<Reply> Gate::judge_once(const GatedCall& row, Call& call) {
  try {
    return deliver(call, row.handle(call));
  } catch (Refusal& refusal) {
    Violation& violation = refusal.violation;
    if (violation.kind == Kind::system) violation.operation = row.name;
    violation.pid = call.process();
    violation.program = call.program();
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
