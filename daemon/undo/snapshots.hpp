#pragma once

#include "daemon/process/helper_process.hpp"
#include "policy/load/policy.hpp"

namespace sbx {

/// Whether a command could change files of the user's beyond its project, caches and temporary directories.
bool may_write_outside(const Policy& policy, const std::string& workspace);

/// Takes snapshots of the machine's disks, in the background. None fails a run or holds it up.
class Snapshots {
 public:
  Snapshots(EventLoop& loop, Children& children) : loop_(loop), children_(children) {}

  /// Starts the command for at most 30 s, unless one was started within 15 minutes of `now`.
  void take(SessionSandbox& sandbox, const std::vector<std::string>& command,
            Clock::time_point now = Clock::now());

 private:
  EventLoop& loop_;
  Children& children_;
  std::optional<Clock::time_point> last_;
  std::optional<HelperProcess> taking_;
};

}  // namespace sbx
