#pragma once

#include "platform/supervisor/prepared_sandbox.hpp"

namespace sbx {

/// Confines a run with the ruleset and the gate.
Preparer prepare_warden;

}  // namespace sbx
