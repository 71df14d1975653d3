#pragma once

#include "platform/linux/call/socket_address.hpp"

namespace sbx::gated {

Reply bind_unix(Call& call, const CallersSocket& socket, const SocketAddress& address);
Reply connect_unix(Call& call, const CallersSocket& socket, const SocketAddress& address);
/// `sendto`. The ruleset would keep a datagram from the session's other runs.
Reply send_unix(Call& call, const CallersSocket& socket, const SocketAddress& address);

}  // namespace sbx::gated
