#pragma once

#include <string>

#include "policy/load/policy.hpp"

namespace sbx {

/// Makes the sandbox's own cache, links the user's shared caches and large downloads into it, and points the
/// environment at it. A tool stays where it is if the user has put its cache in a place that commands may
/// write.
void move_into_own_cache(Environment& environment, const Policy& policy);

/// Removes the folders that have given way to a link. It may take long.
void sweep_own_cache(const Policy& policy);

}  // namespace sbx
