#pragma once

#include "platform/supervisor/prepared_sandbox.hpp"

namespace sbx {

/// The whole life of a supervisor. Returns its exit status.
int serve_daemon(Preparer* prepare);

}  // namespace sbx
