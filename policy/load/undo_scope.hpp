#pragma once

#include "policy/load/policy.hpp"

namespace sbx {

/// Rules that allow writing wherever changes are to be kept. Those for the shared temporary directories and
/// the caches have an origin: there only the user's own files count. A workspace, a home or a writable root
/// inside one of them counts whole.
FileRules undo_scope(Policy& policy, const Setting& setting, const Disk& disk);

}  // namespace sbx
