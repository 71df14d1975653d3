#pragma once

#include "platform/linux/gate/lookup.hpp"
#include "platform/linux/gate/socket_address.hpp"

namespace sbx::gated {

Reply bind_unix(Call& call, const CallersSocket& socket, const SocketAddress& address);
Reply connect_unix(Call& call, const CallersSocket& socket, const SocketAddress& address);
/// Throws unless the address may be reached. Returns the socket's file, if the address is a path.
std::optional<Pinned> check_unix_target(Call& call, const SocketAddress& address);

}  // namespace sbx::gated
