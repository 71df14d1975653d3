#pragma once

#include <vector>

#include "daemon/sessions/session.hpp"
#include "platform/supervision/supervision.hpp"

namespace sbx {

/// The folder in which supervisors keep what undoes their runs. This class only bounds its size and age.
class UndoStore {
 public:
  static constexpr std::int64_t max_bytes = std::int64_t{8} << 30;
  static constexpr std::size_t max_runs = 10'000;

  UndoStore(EventLoop& loop, const DaemonPaths& paths);

  /// The highest number of a run that is in the store. Ids go on from there even if the ledger is new.
  [[nodiscard]] std::int64_t last_run() const;
  /// Nothing if the session keeps nothing.
  [[nodiscard]] std::optional<UndoOrder> order_for(const Session& session, const std::string& run,
                                                   int attempt) const;
  /// A run has put something there.
  void grown();

 private:
  /// Small and in one block, since the daemon holds 10,000 of them for days.
  struct Folder {
    std::pair<std::int64_t, std::uint64_t> key;  ///< The run's number, and a hash of the folder's name.
    std::int64_t bytes = 0;
    WallTime expires = 0;
    std::int64_t journal_bytes = -1;  ///< When it was measured.
  };
  using Folders = std::vector<Folder>;  ///< In the order of their keys.

  static void measure(const std::string& path, Folder& folder);
  static void prune(const std::string& store, Folders& folders);
  void schedule(Clock::duration delay);

  EventLoop& loop_;
  std::string path_;
  std::shared_ptr<Folders> folders_ = std::make_shared<Folders>();  ///< The worker's.
  Timer timer_;
  bool is_due_ = false;
  bool is_pruning_ = false;
};

}  // namespace sbx
