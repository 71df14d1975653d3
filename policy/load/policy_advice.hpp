#pragma once

#include "policy/load/policy.hpp"

namespace sbx {

/// A warning for each of the user's file rules whose path does not exist, or that can never win.
std::vector<std::string> advise_on(const Policy& policy, const Disk& disk);

}  // namespace sbx
