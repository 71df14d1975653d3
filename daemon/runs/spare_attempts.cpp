#include "daemon/runs/spare_attempts.hpp"

#include <algorithm>

#include "daemon/loop/countdown.hpp"

namespace sbx {

PreparedAttempt SpareAttempts::start(const Session& session) {
  auto input = std::make_unique<InputFeed>(loop_);
  auto attempt =
      std::make_unique<Attempt>(loop_, children_, session.sandbox(), Attempt::Streams{input->read_end()});
  attempt->confine(session.confine_order({}));
  return {std::move(input), std::move(attempt)};
}

PreparedAttempt SpareAttempts::take(const Session& session) {
  // No two sessions ever have the same identity.
  const auto spare = std::ranges::find(spares_, session.identity(), &Spare::policy);
  if (spare == spares_.end() || !spare->prepared.attempt->is_listening()) return start(session);
  PreparedAttempt prepared = std::move(spare->prepared);
  spares_.erase(spare);
  return prepared;
}

void SpareAttempts::prepare(const Session& session) {
  constexpr std::size_t max_spares = 16;
  if (spares_.size() >= max_spares ||
      std::ranges::find(spares_, session.identity(), &Spare::policy) != spares_.end())
    return;
  PreparedAttempt prepared = start(session);
  const auto spare = spares_.emplace(spares_.end(), loop_);
  spare->session = &session;
  spare->policy = session.identity();
  spare->prepared = std::move(prepared);
  spare->expiry.start(std::chrono::minutes(1), [spare] { end(*spare); });
  Attempt::Observer observer;
  observer.ended = [spare](const Ending&) { spare->policy.clear(); };
  observer.gone = [this, spare] {
    loop_.post([this, spare] {
      const std::vector<Callback> waiting = std::move(spare->when_gone);
      spares_.erase(spare);
      for (const Callback& action : waiting) action();
    });
  };
  spare->prepared.attempt->observe(std::move(observer));
}

void SpareAttempts::end(Spare& spare) {
  spare.policy.clear();
  spare.prepared.attempt->send(order::End{});
}

void SpareAttempts::discard(const Session& session, const Callback& then) {
  const Countdown countdown(then);
  for (Spare& spare : spares_) {
    if (spare.session != &session) continue;
    spare.when_gone.push_back(countdown.step());
    end(spare);
  }
  countdown.start();
}

}  // namespace sbx
