#include "daemon/runs/runs.hpp"

#include <utility>
#include "daemon/loop/countdown.hpp"
#include "daemon/network/name_table.hpp"
#include "policy/lists.hpp"

namespace sbx {
namespace {

constexpr std::size_t max_runs = 2048;

}  // namespace

std::shared_ptr<Run> Runs::start(const std::shared_ptr<Session>& session, RunSpec spec,
                                 const std::shared_ptr<Connection>& client) {
  if (runs_.size() >= max_runs)
    throw RpcError(Fault::limit_exceeded, "2,048 commands are running; wait for some to end");
  context_.sessions.require_open(*session);
  std::shared_ptr<NameTable>& names = names_[session.get()];
  if (!names) names = std::make_shared<NameTable>();
  auto run = std::make_shared<Run>(context_, session, names, std::move(spec), client);
  run->start();
  runs_.emplace(run->id(), run);
  jobs_.add(run->job());
  run->when_gone([this, job = run->job()] {
    jobs_.retire(job);
    runs_.erase(job->facts.run);
    for (Callback& action : std::exchange(when_idle_, {})) when_idle(std::move(action));
  });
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

void Runs::when_idle(Callback action) {
  active().empty() ? action() : when_idle_.push_back(std::move(action));
}

std::vector<std::shared_ptr<Run>> Runs::of(const Session& session) const {
  std::vector<std::shared_ptr<Run>> found;
  for (const auto& [id, run] : runs_) {
    if (run->session().get() == &session) found.push_back(run);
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

void Runs::policy_changed(const Session& session, const std::shared_ptr<ChangeOutcome>& outcome,
                          const Countdown& done) {
  context_.spares.discard(session);
  for (const auto& run : of(session)) {
    run->follow_policy([outcome, id = run->id(), step = done.step()](bool followed) {
      if (!followed) outcome->ended_runs.push_back(id);
      step();
    });
  }
}

void Runs::closing(const Session& session, const Countdown& done) {
  for (const auto& run : of(session)) {
    run->when_gone(done.step());
    run->cancel();
  }
  context_.spares.discard(session, done.step());
  names_.erase(&session);
}

bool Runs::is_using(const Session& session) const {
  return std::ranges::any_of(
      active(), [&](const auto& run) { return contains(run->session()->lineage(), session.name()); });
}

}  // namespace sbx
