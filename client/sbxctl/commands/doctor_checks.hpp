#pragma once

#include <string>
#include <vector>
#include "client/sbxctl/cli/command_line.hpp"

namespace sbx::ctl {

struct Check {
  std::string subject;
  bool passed;
  std::string detail;  ///< What was found; if it failed, with the remedy.
};

/// Looks at sbx's programs, folders, sockets, daemon and policy files. It starts the daemon if none runs.
std::vector<Check> check_installation(const Arguments& arguments);

}  // namespace sbx::ctl
