#pragma once

#include <vector>

#include "platform/supervision/supervision.hpp"

namespace sbx {

/// What a back end does for a run while that goes on. This base does nothing, as for an unconfined run.
class Enforcer {
 public:
  Enforcer() = default;
  Enforcer(const Enforcer&) = delete;
  Enforcer& operator=(const Enforcer&) = delete;
  virtual ~Enforcer() = default;

  /// Returns whether the run now has no more than these rules give.
  virtual bool follow(const Confinement&) { return false; }
  virtual void release(const order::Release&) {}
  virtual void next_step(const order::NextStep&) {}
  /// The tree has been told to end.
  virtual void stop_holding() {}
  /// The first process has ended, or the last. Returns whether that may be reported. If not, it is asked
  /// again once a source has been readable.
  virtual bool finish() { return true; }
  /// The first process has ended, and this is about to be reported. Called again when the last has ended.
  virtual void settle(report::Exited&) {}
  /// `attend` is called when one of these is readable.
  [[nodiscard]] virtual std::vector<int> sources() const { return {}; }
  virtual void attend() {}
};

}  // namespace sbx
