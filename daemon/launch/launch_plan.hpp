#pragma once

#include "daemon/launch/run_spec.hpp"
#include "platform/supervision/supervision.hpp"

namespace sbx {

struct LaunchPlan {
  order::Launch order;
  std::vector<std::string> withheld_variables;
};

/// The program, environment and directory of one attempt. It also makes the directories that those name.
LaunchPlan plan_launch(const DaemonPaths& paths, const RunSpec& spec, const Session& session);

}  // namespace sbx
