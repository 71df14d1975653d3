#pragma once

#include "platform/linux/call/socket_address.hpp"

namespace sbx::gated {

void check_internet_bind(Call& call, const CallersSocket& socket, const SocketAddress& address);
/// Keeps a TCP socket that is about to listen to loopback unless the network is open, and off the ports of
/// the host's servers.
void prepare_internet_listener(Call& call, const CallersSocket& socket);
Reply connect_internet(Call& call, const CallersSocket& socket, const SocketAddress& address);
/// Reports a datagram that could not leave the session.
void check_datagram_target(Call& call, const Endpoint& target);

}  // namespace sbx::gated
