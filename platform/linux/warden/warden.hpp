#pragma once

#include "platform/supervisor/preparation.hpp"

namespace sbx {

/// Confines a run with the wall and the gate.
Preparer prepare_warden;

}  // namespace sbx
