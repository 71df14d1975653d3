#pragma once

#include "platform/linux/gate/call.hpp"

// Calls that make, remove or move a directory's entries. The gate performs them all.
namespace sbx::gated {

Reply make_directory(Call& call, Name name, mode_t mode);
Reply make_node(Call& call, Name name, mode_t mode, dev_t device);
Reply make_symlink(Call& call, const std::string& target, Name name);
Reply make_link(Call& call, Name from, Name to, int flags);
Reply remove(Call& call, Name name, int flags);
Reply rename(Call& call, Name from, Name to, unsigned flags);

}  // namespace sbx::gated
