#pragma once

#include <string>
#include <string_view>

#include "platform/posix/fd.hpp"
#include "policy/load/policy.hpp"

namespace sbx {

/// Makes a link in a folder that commands have shaped, so it follows none on the way.
void link_below(const Fd& folder, std::string_view place, const std::string& target, bool replaces);

/// Makes the sandbox's own cache, links the user's shared caches and large downloads into it, and points the
/// environment at it. A tool stays where it is if the user has put its cache in a place that commands may
/// write.
void move_into_own_cache(Environment& environment, const Policy& policy);

/// Removes the folders that have given way to a link. It may take long.
void sweep_own_cache(const Policy& policy);

}  // namespace sbx
