#pragma once

#include "policy/policy.hpp"

namespace sbx {

/// The reviewer runs outside the sandbox. This gives its program an absolute path, and locks that and each
/// file among its arguments. Throws a PolicyError if the policy lets commands change one of them.
void secure_reviewer(Policy& policy, const Setting& setting, const Disk& disk);

}  // namespace sbx
