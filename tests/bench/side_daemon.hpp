#pragma once

#include <optional>

#include "client/remote_run.hpp"
#include "tests/bench/stage.hpp"

namespace sbx::bench {

/// A daemon beside the stage's, with a ledger of its own. It starts at its first use, and ends with this.
class SideDaemon {
 public:
  SideDaemon(const Stage& stage, const std::string& name);
  SideDaemon(const SideDaemon&) = delete;
  SideDaemon& operator=(const SideDaemon&) = delete;
  ~SideDaemon();

  [[nodiscard]] const Environment& environment() const { return environment_; }
  [[nodiscard]] Client connect() const;
  /// One connection that stays open.
  Client& client();
  pid_t process();
  /// For a run in the stage's workspace.
  [[nodiscard]] RunRequest request(const Words& command) const;

 private:
  const Stage& stage_;
  Environment environment_;
  std::optional<Client> client_;
};

/// Runs it to its end, and throws unless it exits 0.
void run_through(Client& client, const RunRequest& request);

}  // namespace sbx::bench
