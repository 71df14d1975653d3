#pragma once

#include "policy/load/policy.hpp"

namespace sbx {

/// The reviewer, the guard and actions run outside the sandbox. This gives each an absolute path, and locks
/// that and each argument that is written as a path. Throws a PolicyError if the policy lets commands change
/// one of them.
void secure_outside_programs(Policy& policy, const Setting& setting, const Disk& disk);

/// Without what would have a program outside load code that commands can write: the variables that steer
/// loaders, shells and interpreters, and the writable entries of PATH.
Environment without_foreign_code(Environment environment, const Policy& policy, const Disk& disk);

/// The same, and without any variable that names a writable path.
Environment outside_environment(Environment environment, const Policy& policy, const Disk& disk);

}  // namespace sbx
