#pragma once

#include "platform/seatbelt/filters.hpp"
#include "platform/supervision/supervision.hpp"

namespace sbx::seatbelt {

/// Where the catalogue's names, and git's hooks and configuration, stand at any depth of the workspace.
Filters protected_names(const Confinement& confinement);

/// Takes out the rules that those filters repeat, since a profile's size is limited.
void drop_rules_on_names(Confinement& confinement);

/// Where a workspace has many repositories or submodules, replaces the rules on each by a few patterns.
void fold_repositories(Confinement& confinement);

}  // namespace sbx::seatbelt
