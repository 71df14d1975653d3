#pragma once

#include <string>

#include "policy/environment.hpp"

namespace sbx {

/// Where an agent program that runs inside keeps its settings and login, apart from its unconfined copy's.
struct AgentData {
  std::string variable;     ///< That which leads the program there. Empty unless the profile is an agent's.
  Environment first_files;  ///< Names with their texts. Each is written when it is missing.
  std::string directory;
};

}  // namespace sbx
