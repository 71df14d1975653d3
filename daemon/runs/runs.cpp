#include "daemon/runs/runs.hpp"

#include <utility>
#include "daemon/handlers/broker.hpp"
#include "daemon/loop/countdown.hpp"

namespace sbx {
namespace {

constexpr std::size_t max_runs = 2048;

}  // namespace

std::shared_ptr<Run> Runs::start(std::shared_ptr<Session> session, RunSpec spec,
                                 const std::shared_ptr<Connection>& client) {
  if (runs_.size() >= max_runs)
    throw RpcError(Fault::limit_exceeded, "2,048 commands are running; wait for some to end");
  auto run =
      std::make_shared<Run>(broker_, broker_.ledger.new_id('r'), std::move(session), std::move(spec), client);
  run->start();
  runs_.emplace(run->id(), run);
  return run;
}

std::shared_ptr<Run> Runs::find(const std::string& id) const {
  const auto run = runs_.find(id);
  return run == runs_.end() ? nullptr : run->second;
}

std::shared_ptr<Run> Runs::require(const std::string& id) const {
  if (auto run = find(id)) return run;
  throw RpcError(Fault::unknown_run, "no run " + id.substr(0, 80) + " is going on");
}

void Runs::forget(const std::string& id) {
  runs_.erase(id);
  for (Callback& action : std::exchange(when_idle_, {})) when_idle(std::move(action));
}

void Runs::when_idle(Callback action) {
  active().empty() ? action() : when_idle_.push_back(std::move(action));
}

std::vector<std::shared_ptr<Run>> Runs::of(const Session& session) const {
  std::vector<std::shared_ptr<Run>> found;
  for (const auto& [id, run] : runs_) {
    if (&run->session() == &session) found.push_back(run);
  }
  return found;
}

std::vector<std::shared_ptr<Run>> Runs::active() const {
  std::vector<std::shared_ptr<Run>> found;
  for (const auto& [id, run] : runs_) {
    if (run->is_active()) found.push_back(run);
  }
  return found;
}

void Runs::end_all(const Session& session, const Callback& then) {
  const Countdown countdown(then);
  for (const auto& run : of(session)) {
    run->when_gone(countdown.step());
    run->end(Outcome::cancelled);
  }
  countdown.start();
}

}  // namespace sbx
