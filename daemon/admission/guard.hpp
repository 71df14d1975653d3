#pragma once

#include "daemon/launch/run_spec.hpp"
#include "daemon/process/helper_process.hpp"

namespace sbx {

struct Opinion {
  Clearance clearance = Clearance::ask;
  std::string reason;
  bool failed = false;  ///< Then it counts as `ask`.
};

/// The user's guard, consulted on one command. Destroying it kills the program.
class Guard {
 public:
  /// Calls back once, and later.
  Guard(EventLoop& loop, Children& children, const Session& session, const RunSpec& spec,
        const std::string& run, Callback answered);

  /// The settings under which it was started.
  [[nodiscard]] const GuardRules& rules() const { return rules_; }
  [[nodiscard]] bool is_shadow() const { return rules_.mode == GuardMode::shadow; }
  [[nodiscard]] const std::optional<Opinion>& opinion() const { return opinion_; }
  /// Stops waiting for it, and does not call back.
  void give_up();

 private:
  void hear(const HelperProcess::Reply& reply);

  GuardRules rules_;
  Callback answered_;
  std::optional<HelperProcess> process_;
  Timer later_;
  std::optional<Opinion> opinion_;
};

}  // namespace sbx
