#pragma once

#include <sys/types.h>

#include <map>
#include <vector>

#include "daemon/loop/event_loop.hpp"

namespace sbx {

/// Reaps the daemon's children. When a supervisor dies, its commands become children too: strays.
class Children {
 public:
  /// A process has one that is for all its children. Any other waits only for those that it watches.
  explicit Children(EventLoop& loop, bool is_for_all = true);

  /// Must be called before the loop's next turn after the child was started.
  void watch(pid_t child, std::function<void(int wait_status)> ended);
  /// Kills every descendant that is below no watched child, and calls back when none is left.
  void end_strays(Callback then);

 private:
  void reap();
  /// Returns false if there were none.
  [[nodiscard]] bool kill_strays() const;
  void sweep();

  bool is_for_all_;
  std::map<pid_t, std::function<void(int)>> watched_;
  std::vector<Callback> after_sweep_;
  Timer next_sweep_;
};

}  // namespace sbx
