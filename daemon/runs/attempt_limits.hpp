#pragma once

#include "daemon/loop/log.hpp"
#include "daemon/report/run_record.hpp"
#include "platform/backend/control_groups.hpp"
#include "policy/violation/violation.hpp"

namespace sbx {

/// The limits on one attempt's memory and processes. What they refuse goes on the run's record.
class AttemptLimits {
 public:
  explicit AttemptLimits(RunRecord& record) : record_(record) {}

  /// Returns the control group in which the attempt must run; empty if it has no limits.
  std::string set(const Delegation& delegation, const RunLimits& limits) {
    group_.reset();
    return limits.any() ? group_.emplace(delegation, record_.id(), limits).path() : "";
  }

  /// Returns false if running processes cannot be put under these.
  bool follow(const RunLimits& limits) {
    if (limits.is_tighter_than(group_ ? group_->limits() : RunLimits{})) return false;
    if (!group_ || limits == group_->limits()) return true;
    record_hits();
    group_->loosen(limits);
    return true;
  }

  void record_hits() {
    if (!group_) return;
    try {
      for (Violation& violation : group_->take_violations())
        record_.refused(std::move(violation), Approval::never);
    } catch (const std::system_error& error) {
      log_error("cannot tell whether " + record_.id() + " hit its limits: " + error.what());
      record_.facts.misses_evidence = true;
    }
  }

 private:
  RunRecord& record_;
  std::optional<RunGroup> group_;
};

}  // namespace sbx
