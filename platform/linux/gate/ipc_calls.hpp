#pragma once

#include "platform/linux/call/call.hpp"

// System V objects. A command reaches only those that its session has made.
namespace sbx::gated {

/// `shmget`, `semget` or `msgget`.
Reply get_ipc_object(Call& call, Claims::Thing thing);
/// A call whose first argument is an object's id.
Reply use_ipc_object(Call& call, Claims::Thing thing);
/// The same, with a command at `command_index`. Some commands only list objects and take no id.
Reply control_ipc_object(Call& call, Claims::Thing thing, unsigned command_index);

}  // namespace sbx::gated
