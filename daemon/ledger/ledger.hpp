#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "daemon/ledger/store.hpp"
#include "daemon/loop/event_loop.hpp"
#include "daemon/startup/daemon_paths.hpp"
#include "protocol/rpc/json.hpp"

namespace sbx {

/// The record of runs, refusals, questions and grants. A thread of its own does all work on the store, in
/// the order in which it was asked for.
class Ledger {
 public:
  /// If the store cannot be opened, the daemon goes on without it and says so. But if the user's saved
  /// denials are in there, that would confine less than was asked, and this throws.
  /// Its ids begin above `last_id`.
  Ledger(EventLoop& loop, const DaemonPaths& paths, std::int64_t last_id = 0);
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  ~Ledger() { close(); }

  /// As in `r41`. No two are alike, across all lives of the daemon.
  std::string new_id(char prefix);
  [[nodiscard]] bool is_from_earlier_life(std::int64_t id) const { return id <= last_earlier_id_; }
  /// Takes the entry's run and verdict from the details' fields of those names. A provisional one stands for
  /// a run if the daemon dies before the run ends.
  void record(EntryType type, const std::string& session, json::object details, bool is_provisional = false);
  /// Calls back once all that has been recorded would survive a crash, or has failed to be written.
  void when_written(Callback then);

  /// The runs that an earlier life of this daemon had begun.
  std::vector<LedgerEntry> take_lost_runs() { return std::move(lost_runs_); }
  /// Those that were saved when the daemon started.
  std::vector<Grant> take_saved_grants() { return std::move(saved_grants_); }
  // These call back on the loop, with `ledger-unavailable` if they failed.
  void save_grant(const Grant& grant, Done done);
  void erase_grant(const std::string& id, Done done);
  void use(std::function<void(Store&)> work, Done done);

  /// What is wrong with the ledger now, as a sentence; empty if nothing.
  [[nodiscard]] std::string problem() const;
  /// Writes what is pending, and closes the store.
  void close();

 private:
  using Job = std::variant<LedgerEntry, std::function<void()>>;

  void open(const DaemonPaths& paths);
  void enqueue(Job job, bool urgent);
  void work();
  void flush(std::vector<LedgerEntry>& entries);
  void reserve_more_ids();
  [[nodiscard]] std::string describe(const std::string& cause) const;

  EventLoop& loop_;
  std::string file_;
  std::string denials_marker_;
  std::optional<Store> store_;
  std::vector<Grant> saved_grants_;
  std::vector<LedgerEntry> lost_runs_;
  std::size_t since_pruning_ = 0;

  struct Ids {
    std::int64_t last = 0;
    std::int64_t limit = 0;
  };
  Ids ids_;
  std::int64_t last_earlier_id_ = 0;
  std::optional<Ids> next_ids_;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Job> jobs_;
  bool urgent_ = false;
  bool closing_ = false;
  std::string problem_;
  std::thread thread_;
};

}  // namespace sbx
