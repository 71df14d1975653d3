#pragma once

#include "daemon/jobs/jobs.hpp"
#include "daemon/loop/countdown.hpp"
#include "daemon/loop/event_loop.hpp"
#include "daemon/rpc/connection.hpp"
#include "daemon/runs/run.hpp"
#include "daemon/sessions/session.hpp"

namespace sbx {

/// The runs that still have a process.
class Runs final : public SessionObserver {
 public:
  Runs(RunContext context, Jobs& jobs) : context_(std::move(context)), jobs_(jobs) {}

  std::shared_ptr<Run> start(const std::shared_ptr<Session>& session, RunSpec spec,
                             const std::shared_ptr<Connection>& client);
  /// Null if it has no process.
  [[nodiscard]] std::shared_ptr<Run> find(const std::string& id) const;
  /// Throws `unknown-run`.
  [[nodiscard]] std::shared_ptr<Run> require(const std::string& id) const;
  [[nodiscard]] std::vector<std::shared_ptr<Run>> of(const Session& session) const;
  [[nodiscard]] std::vector<std::shared_ptr<Run>> active() const;
  /// Calls back once no run is active, which may be at once.
  void when_idle(Callback action);

  void policy_changed(const Session& session, const std::shared_ptr<ChangeOutcome>& outcome,
                      const Countdown& done) override;
  void closing(const Session& session, const Countdown& done) override;
  [[nodiscard]] bool is_using(const Session& session) const override;

 private:
  RunContext context_;
  Jobs& jobs_;
  std::map<std::string, std::shared_ptr<Run>> runs_;
  std::map<const Session*, std::shared_ptr<NameTable>> names_;
  std::vector<Callback> when_idle_;
};

}  // namespace sbx
