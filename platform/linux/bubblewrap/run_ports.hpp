#pragma once

#include <cstdint>
#include <map>
#include "platform/supervisor/bridge.hpp"

namespace sbx {

/// The ports at which a supervisor listens in its run's network, and for what.
std::map<std::uint16_t, Service> ports_for(const NetworkRules& rules);

// These take sockets of the run's network. The supervisor owns its user namespace, and so has the rights
// there that no process inside has.

/// Makes every IPv4 address a local one, so that a connection to any host arrives at those ports.
void route_everything_here(const Fd& routing);
Bridge::Port listen_inside(Fd socket, std::uint16_t port, Service service);

}  // namespace sbx
