#pragma once

#include "daemon/commands/errand.hpp"
#include "daemon/consultation.hpp"

namespace sbx {

struct Broker;

struct Opinion {
  Clearance clearance = Clearance::ask;
  std::string reason;
  bool failed = false;  ///< Then it counts as `ask`.
};

/// The user's guard, consulted on one command. Destroying it kills the program.
class Guard {
 public:
  /// Calls back once, and later.
  Guard(Broker& broker, const Session& session, const Errand& errand, const std::string& run,
        Action answered);

  /// The settings under which it was started.
  [[nodiscard]] const GuardRules& rules() const { return rules_; }
  [[nodiscard]] bool is_shadow() const { return rules_.mode == GuardMode::shadow; }
  [[nodiscard]] const std::optional<Opinion>& opinion() const { return opinion_; }
  /// Stops waiting for it, and does not call back.
  void give_up();

 private:
  void hear(const Consultation::Reply& reply);

  GuardRules rules_;
  Action answered_;
  std::optional<Consultation> consultation_;
  Timer later_;
  std::optional<Opinion> opinion_;
};

}  // namespace sbx
