#pragma once

#include "policy/load/policy.hpp"

namespace sbx {

/// Rules that allow writing wherever changes are to be kept: everywhere but in temporary directories, caches
/// and what the policy excludes. A workspace, a home or a writable root inside one of the first two counts
/// again.
FileRules undo_scope(Policy& policy, const Setting& setting, const Disk& disk);

}  // namespace sbx
