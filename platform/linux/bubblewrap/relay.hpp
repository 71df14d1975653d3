#pragma once

#include "platform/supervisor/prepared_sandbox.hpp"

namespace sbx {

/// Makes sbx-warden the supervisor of a run under bubblewrap. Its one extra descriptor is the seccomp filter.
constexpr const char* bubblewrap_option = "--bubblewrap";

/// Confines a run with bwrap. The supervisor stays outside, and relays between the daemon and the inside.
Preparer prepare_bubblewrap;

}  // namespace sbx
