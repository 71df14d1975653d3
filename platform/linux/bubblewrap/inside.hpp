#pragma once

#include <string_view>

namespace sbx {

/// The life of the sandbox's first process. It passes out its root, its table of mounts, a routing socket and
/// so many TCP sockets. Then it supervises the command as if that were unconfined, for the supervisor
/// outside.
int serve_inside(std::string_view sockets);

}  // namespace sbx
