#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "daemon/runs/run.hpp"

namespace sbx {

/// The runs that still have a process.
class Runs {
 public:
  explicit Runs(Broker& broker) : broker_(broker) {}

  std::shared_ptr<Run> start(std::shared_ptr<Session> session, RunSpec spec,
                             const std::shared_ptr<Connection>& client);
  /// Throws `unknown-run`.
  [[nodiscard]] std::shared_ptr<Run> require(const std::string& id) const;
  [[nodiscard]] std::vector<std::shared_ptr<Run>> of(const Session& session) const;
  [[nodiscard]] std::vector<std::shared_ptr<Run>> active() const;
  /// Cancels the session's runs, and calls back when their processes are gone.
  void end_all(const Session& session, const Callback& then);
  /// Null if it has no process.
  [[nodiscard]] std::shared_ptr<Run> find(const std::string& id) const;
  void forget(const std::string& id);
  /// Calls back once no run is active, which may be at once.
  void when_idle(Callback action);

 private:
  Broker& broker_;
  std::map<std::string, std::shared_ptr<Run>> runs_;
  std::vector<Callback> when_idle_;
};

}  // namespace sbx
