#pragma once

#include <string>

#include "platform/linux/call/call.hpp"
#include "platform/linux/kernel/pinned.hpp"

// One call can bring a whole tree under protection: a rename, a link, or the entry that makes a folder a git
// directory. What the tree holds must then be harmless, and is replaced by sbx's own copies. Each check
// throws a Refusal, and needs the exclusive tree lock.

namespace sbx::gated {

/// For all that a rename carries, the entry itself too.
void check_moved_tree(Call& call, const Entry& from, const FileStatus& moved, const Entry& to);
void check_link_target(Call& call, const Entry& link, const std::string& target);
/// For an entry that is about to appear, or with `appears` false to go.
void check_git_marker(Call& call, const Entry& entry, bool appears);

/// Package managers link one file into many projects. Before it can be changed, this one gets a copy of its
/// own. Returns whether it did. It needs the tree lock in either mode.
bool unshare_dependency(Call& call, const std::string& path, const FileStatus& status);

}  // namespace sbx::gated
