#pragma once

#include <map>
#include "daemon/jobs/job.hpp"
#include "daemon/ledger/ledger.hpp"
#include "daemon/loop/event_loop.hpp"

namespace sbx {

/// The jobs of the runs that go on, and of the latest that have ended.
class Jobs {
 public:
  using Use = std::function<void(Job&)>;

  explicit Jobs(Ledger& ledger) : ledger_(ledger) {}

  void add(const std::shared_ptr<Job>& job);
  /// Its last process has gone.
  void retire(const std::shared_ptr<Job>& job);
  /// If the job is not known, `failed` hears why: `stale-run` for one from an earlier life of the
  /// daemon, and else `unknown-run`.
  void use(const std::string& run, const Done& failed, const Use& then);
  /// The oldest first.
  [[nodiscard]] std::vector<std::shared_ptr<Job>> list() const;

 private:
  Ledger& ledger_;
  std::map<std::int64_t, std::shared_ptr<Job>> jobs_;
  /// Those that ran without a client, and the others, so that many short runs do not push a server's log out.
  std::array<std::deque<std::shared_ptr<Job>>, 2> ended_;
  std::array<std::size_t, 2> ended_bytes_{};
};

}  // namespace sbx
