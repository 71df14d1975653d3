#pragma once

#include "platform/linux/gate/lookup.hpp"

// The changes to git's guarded files that the gate makes after checking them. All need the tree lock.
namespace sbx::gated {

/// If `to` is a guarded configuration, replaces it with the gate's own copy of `from`, or refuses.
std::optional<Reply> replace_git_configuration(Call& call, const Entry& from, const Entry& to);
/// If `entry` is a work tree's `commondir`, makes it with the content that git would write, and returns a
/// descriptor that takes the caller's own words and drops them.
Fd make_common_pointer(Call& call, const Entry& entry, mode_t mode);
/// `git init` toggles the execute bit of its configuration, to learn whether the file system keeps it.
bool only_probes_git_configuration(Call& call, const Pinned& file, mode_t mode);

}  // namespace sbx::gated
