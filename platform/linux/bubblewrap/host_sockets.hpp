#pragma once

#include <string>
#include <string_view>
#include <vector>
#include "platform/supervision/supervision.hpp"

namespace sbx {

/// The paths, as they were bound, in the text of /proc/net/unix.
std::vector<std::string> bound_socket_names(std::string_view table);

/// The file rules, with those that hide sbx's sockets and the host's as they are now, and show the allowed
/// ones. A read-only mount does not stop `connect`.
FileRules rules_with_sockets(const Confinement& confinement);

}  // namespace sbx
