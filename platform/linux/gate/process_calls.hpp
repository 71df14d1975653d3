#pragma once

#include "platform/linux/call/call.hpp"

// Calls that name another process, and those that would change what the gate relies on.
namespace sbx::gated {

/// For a process or thread id in a register, which must be one of the session's commands.
Reply reach_process(Call& call, pid_t id);
/// The same for tracing and memory, which Landlock keeps to the run.
Reply inspect_process(Call& call, pid_t id);
/// The requests of `ptrace` that attach or set options.
Reply trace(Call& call);
/// `kill`, where the id may also be a group or everything.
Reply kill(Call& call);
/// The calls that signal one thread or queue a value: an id first, and the signal at `signal_index`.
Reply signal_thread(Call& call, unsigned signal_index);
Reply signal_through_descriptor(Call& call);
/// `setpriority` and `ioprio_set`, which number their kinds of target from `process_kind` on.
Reply set_priority(Call& call, int process_kind);

// The ways to choose who gets a file's SIGIO.
Reply set_owner(Call& call);
Reply set_owner_extended(Call& call);
Reply set_socket_owner(Call& call);

Reply restart_after_child_signal(Call& call);
Reply note_umask(Call& call);
/// A call that needs a capability. It is a violation only for root, since others never had that.
Reply privileged(Call& call);

}  // namespace sbx::gated
