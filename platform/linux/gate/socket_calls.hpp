#pragma once

#include "platform/linux/call/call.hpp"

// Calls that make a socket or name an address. A command reaches what its session listens on, and what the
// policy names.
namespace sbx::gated {

Reply make_socket(Call& call);
Reply make_socket_pair(Call& call);
Reply bind(Call& call);
Reply listen(Call& call);
Reply connect(Call& call);
/// `sendto` with an address.
Reply send_to(Call& call);
/// `setsockopt` with a number that may mean a source route.
Reply set_socket_option(Call& call);

}  // namespace sbx::gated
