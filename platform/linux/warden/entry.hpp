#pragma once

#include "platform/linux/wall.hpp"

namespace sbx {

/// Gives up all that a command must not have. The warden performs the command's calls, so it does too.
void drop_privileges();
/// Puts the calling process behind the wall and the gate, and returns the listener for its trapped calls.
Fd enter_confinement(const Wall& wall);

}  // namespace sbx
