#pragma once

#include "platform/supervisor/prepared_sandbox.hpp"

namespace sbx {

/// Confines a run with bwrap. The supervisor stays outside, and relays between the daemon and the inside.
/// Its one extra descriptor is the seccomp filter.
Preparer prepare_bubblewrap;

}  // namespace sbx
