#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "policy/load/run_limits.hpp"
#include "policy/violation/violation.hpp"

// Limits on a run, through version 2 of Linux's control groups. Other systems have no such files.
namespace sbx {

constexpr const char* control_group_mount = "/sys/fs/cgroup";

/// The part of the tree that a service manager has left to this daemon.
struct Delegation {
  std::string group;  ///< Empty if there is none.
  std::vector<std::string> controllers;

  /// For each limit that cannot be enforced: its key, the reason and the remedy.
  [[nodiscard]] std::vector<std::string> objections(const RunLimits& limits) const;
};

/// Takes this process's group if it is alone there and may write it. It then moves into a group below, since
/// one with limited children may hold no process. So it must have no child yet.
Delegation claim_control_group();

/// The group of one attempt. It is removed with this, so its processes must be gone by then.
class RunGroup {
 public:
  /// Throws if a limit cannot be set.
  RunGroup(const Delegation& delegation, const std::string& name, const RunLimits& limits);
  RunGroup(const RunGroup&) = delete;
  RunGroup& operator=(const RunGroup&) = delete;
  ~RunGroup();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const RunLimits& limits() const { return limits_; }
  /// None may be lower than it was: the kernel would make the caller wait while it frees the memory.
  void loosen(const RunLimits& limits);
  /// What the kernel has refused because of the limits since the last call.
  std::vector<Violation> take_violations();

 private:
  std::int64_t take_count(const char* file, const std::string& key, std::int64_t& seen) const;

  std::string path_;
  RunLimits limits_;
  std::int64_t kills_seen_ = 0;
  std::int64_t refusals_seen_ = 0;
};

}  // namespace sbx
