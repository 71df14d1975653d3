#pragma once

#include "daemon/commands/errand.hpp"
#include "platform/supervision.hpp"

namespace sbx {

struct LaunchPlan {
  order::Launch order;
  std::vector<std::string> withheld_variables;
};

/// The program, environment and directory of one attempt. It also makes the directories that those name.
LaunchPlan plan_launch(const Site& site, const Errand& errand, const Session& session);

}  // namespace sbx
