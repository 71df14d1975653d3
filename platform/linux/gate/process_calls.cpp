#include "platform/linux/gate/process_calls.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include <csignal>

#include "platform/linux/call/lookup.hpp"
#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx::gated {
namespace {

bool is_caller(const Call& call, pid_t id) {
  return id == call.thread() || ::tgkill(id, call.thread(), 0) == 0;
}

/// Throws the kernel's own error if the process is gone or another user's, and else refuses.
[[noreturn]] void refuse_process(pid_t id, Reason rule) {
  check(::kill(id, 0), "kill");
  Call::refuse(id < 0 ? "process group " + std::to_string(-id) : "process " + std::to_string(id), rule);
}

void check_process(const Call& call, pid_t id) {
  // The kernel takes 0 as the caller and rejects what is negative.
  if (id > 0 && !is_caller(call, id) && !call.state().is_in_session(id))
    refuse_process(id, Reason::foreign_process);
}

/// A group lies within one process session, and a command's never holds a process from outside.
/// So one member speaks for all.
void check_group(const Call& call, pid_t group) {
  if (group <= 0 || ::getpgid(call.thread()) == group) return;
  if (::getpgid(group) == group && call.state().is_in_session(group)) return;
  for (const ProcessFacts& process : all_processes()) {
    if (process.group == group && call.state().is_in_session(process.id)) return;
  }
  refuse_process(-group, Reason::foreign_process);
}

/// Positive for a process and negative for a group.
void check_target(const Call& call, pid_t target) {
  if (target == INT32_MIN) throw SystemError(ESRCH, "group");
  target < 0 ? check_group(call, -target) : check_process(call, target);
}

Reply kill_everything(const Call& call, int signal) {
  const pid_t caller = call.process();
  bool reached = false;
  for (const ProcessFacts& process : all_processes()) {
    if (process.id == caller || !call.state().is_in_session(process.id)) continue;
    call.confirm();
    reached |= ::kill(process.id, signal) == 0;
  }
  return reached ? Reply::value(0) : Reply::error(ESRCH);
}

pid_t process_of_pidfd(pid_t holder, int fd) {
  const std::string facts = try_read_file(proc_path(holder, "fdinfo/" + std::to_string(fd))).value_or("");
  const auto id = proc_field(facts, "Pid");
  if (!id || *id == 0) throw SystemError(facts.find("\nPid:") == std::string::npos ? EBADF : ESRCH, "pidfd");
  return static_cast<pid_t>(*id);
}

pid_t process_behind(const Pinned& handle) {
  const auto directory = process_entry(handle.path);
  return directory ? directory->id : process_of_pidfd(::getpid(), handle.fd.get());
}

/// The caller's handle on a process, or else a new one on the same process.
Fd copy_of_handle(Call& call, int fd) {
  if (Call::can_duplicate()) return call.duplicate(fd);
  if (const Pinned file = pin_descriptor(call, fd); S_ISDIR(file.status.st_mode))
    return open_file(file.handle(), O_RDONLY | O_DIRECTORY);
  return Fd(check(::syscall(SYS_pidfd_open, process_of_pidfd(call.thread(), fd), 0), "pidfd_open"));
}

}  // namespace

Reply reach_process(Call& call, pid_t id) {
  check_process(call, id);
  return Reply::proceed();
}

Reply inspect_process(Call& call, pid_t id) {
  if (id > 0 && !is_caller(call, id) && !GateState::is_in_run(id)) {
    refuse_process(id, Reason::foreign_tracee);
  }
  return Reply::proceed();
}

Reply trace(Call& call) {
  // The kernel ranks the gate above a filter that stops for a tracer, which would silently miss every gated
  // call. With the error of a kernel that lacks the option, tracers stop at each call instead.
  if (call.integer(0) != PTRACE_ATTACH && (call.argument(3) & PTRACE_O_TRACESECCOMP) != 0)
    Call::refuse("seccomp stops", Reason::seccomp_stops, EINVAL);
  return inspect_process(call, call.integer(1));
}

Reply kill(Call& call) {
  const int signal = call.integer(1);
  // Signal 0 only asks whether the process exists, which is no secret.
  if (signal == 0) return Reply::proceed();
  if (call.integer(0) == -1) return kill_everything(call, signal);
  check_target(call, call.integer(0));
  return Reply::proceed();
}

Reply signal_thread(Call& call, unsigned signal_index) {
  return call.integer(signal_index) == 0 ? Reply::proceed() : reach_process(call, call.integer(0));
}

Reply signal_through_descriptor(Call& call) {
  // Since Linux 6.15 these stand for the caller's own thread and process; the latter has had two values.
  if (const int fd = call.integer(0); fd == -10000 || fd == -10001 || fd == -20000) return Reply::proceed();
  // Another thread could swap the descriptor, so the gate sends the signal through its own copy.
  const Pinned handle = pin_own(copy_of_handle(call, call.integer(0)));
  if (call.integer(1) != 0) check_process(call, process_behind(handle));
  const auto details = call.argument(2) == 0 ? siginfo_t{} : call.read<siginfo_t>(call.argument(2));
  call.confirm();
  return Reply::of(::syscall(SYS_pidfd_send_signal, handle.fd.get(), call.integer(1),
                             call.argument(2) == 0 ? nullptr : &details, call.integer(3)));
}

Reply set_priority(Call& call, int process_kind) {
  const int kind = call.integer(0) - process_kind;
  if (kind == 0) check_process(call, call.integer(1));
  if (kind == 1) check_group(call, call.integer(1));
  if (kind == 2) Call::refuse("all of a user's processes", Reason::foreign_process);
  return Reply::proceed();
}

Reply set_owner(Call& call) {
  check_target(call, call.integer(2));
  return Reply::proceed();
}

Reply set_owner_extended(Call& call) {
  const auto owner = call.read<f_owner_ex>(call.argument(2));
  const Fd file = call.duplicate(call.integer(0));
  owner.type == F_OWNER_PGRP ? check_group(call, owner.pid) : check_process(call, owner.pid);
  call.confirm();
  return Reply::of(::fcntl(file.get(), F_SETOWN_EX, &owner));
}

Reply set_socket_owner(Call& call) {
  const auto owner = call.read<pid_t>(call.argument(2));
  const Fd file = call.duplicate(call.integer(0));
  if (!S_ISSOCK(status_of(file.get()).st_mode)) return Reply::error(ENOTTY);
  check_target(call, owner);
  call.confirm();
  return Reply::of(::fcntl(file.get(), F_SETOWN, owner));
}

Reply restart_after_child_signal(Call& call) {
  // A signal that comes before the gate has received a call fails that call with EINTR unless its handler
  // restarts. Shells expect no such error from `open`, and children exit all the time.
  struct KernelAction {
    std::uint64_t handler;
    std::uint64_t flags;
  };
  if (call.argument(1) == 0) return Reply::proceed();
  auto action = call.read<KernelAction>(call.argument(1));
  if (action.handler <= 1 || (action.flags & SA_RESTART) != 0) return Reply::proceed();
  action.flags |= SA_RESTART;
  try {
    call.write(call.argument(1), &action, sizeof action);
  } catch (const SystemError&) {
    // The structure cannot be written, so the action stays as the program wrote it.
    return Reply::proceed();
  }
  return Reply::proceed();
}

Reply note_umask(Call& call) {
  GateState& state = call.state();
  if (state.umask_calls != 0 || (call.mode(0) & 0777U) != state.first_umask) ++state.umask_calls;
  return Reply::proceed();
}

Reply privileged(Call&) {
  if (::geteuid() == 0) Call::refuse("the system", Reason::privilege);
  return Reply::error(EPERM);
}

}  // namespace sbx::gated
