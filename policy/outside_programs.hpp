#pragma once

#include "policy/policy.hpp"

namespace sbx {

/// The reviewer and the guard run outside the sandbox. This gives each an absolute path, and locks that and
/// each argument that is written as a path. Throws a PolicyError if the policy lets commands change one of
/// them.
void secure_outside_programs(Policy& policy, const Setting& setting, const Disk& disk);

/// A PATH without the directories that commands can write.
std::string outside_path(const std::string& path, const Policy& policy, const Disk& disk);

/// Without what would have such a program load code that commands can write: the variables that steer
/// interpreters, those that name a writable path, and the writable entries of PATH.
Environment outside_environment(Environment environment, const Policy& policy, const Disk& disk);

}  // namespace sbx
