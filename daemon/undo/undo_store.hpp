#pragma once

#include "daemon/loop/event_loop.hpp"
#include "daemon/sessions/session.hpp"
#include "daemon/startup/daemon_paths.hpp"
#include "daemon/undo/undo_pruner.hpp"

namespace sbx {

/// The folder in which supervisors keep what undoes their runs. This class has it pruned, off the event loop.
class UndoStore {
 public:
  UndoStore(EventLoop& loop, const DaemonPaths& paths);

  /// The highest number of a run that is in the store. Ids go on from there even if the ledger is new.
  [[nodiscard]] std::int64_t last_run() const;
  /// Nothing if the session keeps nothing. The caller's `SBX_TURN` names the turn that the run belongs to.
  [[nodiscard]] std::optional<UndoOrder> order_for(const Session& session, const std::string& run,
                                                   int attempt, const Environment& environment) const;
  /// While the result lives, the store gives way as the disk fills.
  [[nodiscard]] std::shared_ptr<void> watch_disk();
  /// A run has put something there.
  void grown();

 private:
  void schedule(Clock::duration delay);
  void look_at_disk();

  EventLoop& loop_;
  std::string path_;
  std::shared_ptr<UndoPruner> pruner_;  ///< The worker's.
  Timer timer_;
  Timer disk_timer_;
  std::shared_ptr<bool> is_watching_ = std::make_shared<bool>();
  bool is_due_ = false;
  bool is_pruning_ = false;
};

}  // namespace sbx
