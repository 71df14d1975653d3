#pragma once

#include "platform/linux/call/call.hpp"

// Calls that open or execute a file.
namespace sbx::gated {

Reply open(Call& call, const Name& name, int flags, mode_t mode);
Reply openat2(Call& call);
Reply execute(Call& call, Name name, int flags);
/// TIOCGPTPEER, which opens a terminal without naming it.
Reply open_terminal_peer(Call& call);

}  // namespace sbx::gated
