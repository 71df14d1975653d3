#pragma once

#include "platform/backend.hpp"

namespace sbx {

struct TrialRun {
  int wait_status = -1;
  bool saw_refusal = false;
  bool reached_proxy = false;
};

/// Runs one command to its end with no daemon, saying no to every question. Throws if it could not start.
TrialRun run_on_trial(Backend& backend, const Confinement& confinement, const order::Launch& launch);

/// A rule on one real path.
FileRule trial_rule(const std::string& path, Effect effect, Access access);

}  // namespace sbx
