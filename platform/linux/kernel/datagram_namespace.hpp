#pragma once

#include "platform/posix/fd.hpp"
#include "policy/network/ip_address.hpp"

namespace sbx {

/// Makes a socket in the session's own network namespace, which has nothing but loopback. The first call
/// of a session makes that namespace. None, with errno set, if the kernel allows none or refuses the socket.
Fd socket_in_session_namespace(int family, int type, int protocol);

/// Gives that namespace the address, and returns a socket there on port 53. Other runs may have one too.
Fd name_server_in_session_namespace(const IpAddress& address);

}  // namespace sbx
