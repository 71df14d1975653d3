#pragma once

#include "platform/linux/kernel/landlock_ruleset.hpp"

namespace sbx {

/// Gives up all that a command must not have. The warden performs the command's calls, so it does too.
void drop_privileges();
/// Puts the calling process behind the ruleset and the gate, and returns the listener for its trapped calls.
Fd enter_confinement(const LandlockRuleset& ruleset);

}  // namespace sbx
