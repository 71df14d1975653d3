#pragma once

#include "policy/policy.hpp"

namespace sbx {

/// The reviewer runs outside the sandbox. This gives its program an absolute path, and locks that and each
/// argument that is written as a path. Throws a PolicyError if the policy lets commands change one of them.
void secure_reviewer(Policy& policy, const Setting& setting, const Disk& disk);

/// Without what would have the reviewer load code that commands can write: the variables that steer
/// interpreters, those that name a writable path, and the writable entries of PATH.
Environment reviewer_environment(Environment environment, const Policy& policy, const Disk& disk);

}  // namespace sbx
