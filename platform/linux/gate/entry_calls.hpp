#pragma once

#include "platform/linux/call/call.hpp"
#include "platform/linux/call/tree_lock.hpp"
#include "platform/linux/kernel/pinned.hpp"

// Calls that make, remove or move a directory's entries. The gate performs them all.
namespace sbx::gated {

/// Checks the making of a new entry, and sets the umask for it.
void prepare_creation(Call& call, const TreeLock& lock, const Entry& entry, mode_t type);
/// Does `make`, and notes what it has made.
long create(Call& call, const Entry& entry, mode_t type, const std::function<long()>& make);

Reply make_directory(Call& call, Name name, mode_t mode);
Reply make_node(Call& call, Name name, mode_t mode, dev_t device);
Reply make_symlink(Call& call, const std::string& target, Name name);
Reply make_link(Call& call, Name from, Name to, int flags);
Reply remove(Call& call, Name name, int flags);
Reply rename(Call& call, Name from, Name to, unsigned flags);

}  // namespace sbx::gated
