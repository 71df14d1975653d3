#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "daemon/ledger/store.hpp"
#include "daemon/loop/event_loop.hpp"
#include "daemon/startup/daemon_paths.hpp"
#include "protocol/rpc/json.hpp"

namespace sbx {

/// A file in the state folder, while the ledger there holds a denial.
constexpr const char* denials_marker = "has-saved-denials";

/// The record of runs, refusals, questions and grants. A thread of its own does all work on the store, in
/// the order in which it was asked for.
class Ledger {
 public:
  /// If the store cannot be opened, the daemon says so and tries again later. But this throws if the user's
  /// saved denials are in there, or if it is a newer release's. Its ids begin above `last_id`.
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
  std::vector<Grant> take_saved_grants() { return std::move(first_grants_); }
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

  void open();
  void unmark_denials() const;
  void note_failure(const std::exception& error);
  void enqueue(Job job, bool urgent);
  void work();
  void flush(std::vector<LedgerEntry>& entries);
  void reserve_more_ids();
  [[nodiscard]] std::string describe(const std::string& cause) const;

  EventLoop& loop_;
  std::string file_;
  std::string denials_marker_;
  std::string daemon_;
  std::optional<Store> store_;
  std::vector<Grant> first_grants_;
  std::vector<Grant> saved_;  ///< For the store's thread, which may have to save them again.
  std::atomic<std::int64_t> highest_id_ = 0;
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
  std::string replacement_;  ///< Tells of a damaged file that was put aside.
  std::thread thread_;
};

}  // namespace sbx
