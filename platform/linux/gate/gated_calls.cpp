#include <fcntl.h>
#include <linux/fs.h>
#include <linux/fsverity.h>
#include <linux/sockios.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <netinet/in.h>
#include <csignal>

#include "platform/linux/gate/attribute_calls.hpp"
#include "platform/linux/gate/entry_calls.hpp"
#include "platform/linux/gate/ipc_calls.hpp"
#include "platform/linux/gate/open_calls.hpp"
#include "platform/linux/gate/process_calls.hpp"
#include "platform/linux/gate/socket_calls.hpp"
#include "platform/linux/gate/system_calls.hpp"

namespace sbx {
namespace {

using namespace gated;  // NOLINT(google-build-using-namespace): the table names every one of them
using Thing = Claims::Thing;

/// Newer than Debian 12's headers, and the same on every architecture.
constexpr int sys_fchmodat2 = 452;
constexpr std::uint64_t new_time_namespace = 0x80;

/// Only the lower half counts, since the kernel ignores the rest of these arguments.
constexpr Condition is(unsigned argument, std::uint64_t value) { return {argument, UINT32_MAX, value}; }
constexpr Condition with(unsigned argument, std::uint64_t flag) { return {argument, flag, flag}; }
constexpr Condition without(unsigned argument, std::uint64_t flag) { return {argument, flag, 0}; }
constexpr Condition given(unsigned argument) { return {argument, 0, 0, true}; }
/// An ioctl by its type and number, whatever size and direction it claims.
constexpr Condition request(unsigned type, unsigned number) { return {1, 0xffff, (type << 8U) | number}; }

Reply first_is_a_process(Call& call) { return reach_process(call, call.integer(0)); }
Reply first_is_inspected(Call& call) { return inspect_process(call, call.integer(0)); }
Reply second_is_inspected(Call& call) { return inspect_process(call, call.integer(1)); }
Reply refuse_namespace(Call&) {
  Call::refuse("a new namespace", "a command cannot start a sandbox or container of its own");
}
Reply refuse_fast_open(Call&) { Call::refuse("MSG_FASTOPEN", "it connects without connect()", EOPNOTSUPP); }
Reply refuse_queue(Call&) { Call::refuse("a POSIX message queue", "these are shared with the host", EACCES); }
Reply refuse_file_system_change(Call&) {
  Call::refuse("a file system's ioctl", "it changes files in ways that no rule covers");
}

Reply refuse_unseen(Call&) {
  Call::refuse("the kernel", "the sandbox cannot see what this call does", ENOSYS);
}

Reply refuse_listener(Call&) {
  // Once the warden's listener had closed, a command's own could continue every trapped call.
  Call::refuse("a seccomp listener", "a command cannot start a sandbox or container of its own", EBUSY);
}

/// A process that is not dumpable would hide its memory from the gate.
Reply stay_dumpable(Call& call) { return call.argument(1) == 0 ? Reply::value(0) : Reply::proceed(); }

#define CALL(name) SYS_##name, #name
#define DO(expression) [](Call& c) { return expression; }

// clang-format off
const auto table = std::to_array<GatedCall>({
    // Opening and executing
    {CALL(openat), DO(gated::open(c, c.name_at(0), c.integer(2), c.mode(3))), without(2, O_PATH)},
    {CALL(openat2), gated::openat2},
    {CALL(execve), DO(execute(c, c.name(0), 0))},
    {CALL(execveat), DO(execute(c, c.name_at(0), c.integer(4)))},
    {CALL(ioctl), open_terminal_peer, is(1, TIOCGPTPEER)},
    {CALL(umask), note_umask},

    // Entries
    {CALL(mkdirat), DO(make_directory(c, c.name_at(0), c.mode(2)))},
    {CALL(mknodat), DO(make_node(c, c.name_at(0), c.mode(2), static_cast<unsigned>(c.argument(3))))},
    {CALL(symlinkat), DO(make_symlink(c, c.name(0).text, c.name_at(1)))},
    {CALL(linkat), DO(make_link(c, c.name_at(0), c.name_at(2), c.integer(4)))},
    {CALL(unlinkat), DO(gated::remove(c, c.name_at(0), c.integer(2)))},
    {CALL(renameat), DO(gated::rename(c, c.name_at(0), c.name_at(2), 0))},
    {CALL(renameat2), DO(gated::rename(c, c.name_at(0), c.name_at(2), static_cast<unsigned>(c.argument(4))))},

    // Attributes
    {CALL(truncate), gated::truncate},
    {CALL(fchmod), DO(change_mode(c, Subject::descriptor(c.integer(0)), c.mode(1)))},
    {CALL(fchmodat), DO(change_mode(c, {c.name_at(0)}, c.mode(2)))},
    {sys_fchmodat2, "fchmodat2", DO(change_mode(c, {c.name_at(0), c.integer(3)}, c.mode(2)))},
    {CALL(fchown), DO(change_owner(c, Subject::descriptor(c.integer(0)), 1))},
    {CALL(fchownat), DO(change_owner(c, {c.name_at(0), c.integer(4)}, 2))},
    {CALL(utimensat), DO(change_times(c, subject_or_descriptor(c, c.integer(3)), read_timespecs(c, 2)))},
    {CALL(setxattr), DO(set_extended_attribute(c, {c.name(0)}))},
    {CALL(lsetxattr), DO(set_extended_attribute(c, {c.name(0), AT_SYMLINK_NOFOLLOW}))},
    {CALL(fsetxattr), DO(set_extended_attribute(c, Subject::descriptor(c.integer(0))))},
    {CALL(removexattr), DO(remove_extended_attribute(c, {c.name(0)}))},
    {CALL(lremovexattr), DO(remove_extended_attribute(c, {c.name(0), AT_SYMLINK_NOFOLLOW}))},
    {CALL(fremovexattr), DO(remove_extended_attribute(c, Subject::descriptor(c.integer(0))))},
    {CALL(ioctl), DO(set_file_flags(c, sizeof(int))), is(1, FS_IOC_SETFLAGS)},
    {CALL(ioctl), DO(set_file_flags(c, sizeof(fsxattr))), is(1, FS_IOC_FSSETXATTR)},
    // These work through a descriptor that is open only for reading.
    {CALL(ioctl), refuse_file_system_change, is(1, FS_IOC_SETVERSION)},
    {CALL(ioctl), refuse_file_system_change, is(1, _IOW('f', 4, long))},  // ext4's spelling of the same
    {CALL(ioctl), refuse_file_system_change, is(1, FS_IOC_ENABLE_VERITY)},
    {CALL(ioctl), refuse_file_system_change, is(1, FS_IOC_SET_ENCRYPTION_POLICY)},
    {CALL(ioctl), refuse_file_system_change, is(1, FS_IOC_REMOVE_ENCRYPTION_KEY)},
    // Btrfs: making, removing and marking subvolumes and snapshots
    {CALL(ioctl), refuse_file_system_change, request(0x94, 1)},
    {CALL(ioctl), refuse_file_system_change, request(0x94, 14)},
    {CALL(ioctl), refuse_file_system_change, request(0x94, 15)},
    {CALL(ioctl), refuse_file_system_change, request(0x94, 23)},
    {CALL(ioctl), refuse_file_system_change, request(0x94, 24)},
    {CALL(ioctl), refuse_file_system_change, request(0x94, 26)},
    {CALL(ioctl), refuse_file_system_change, request(0x94, 37)},
    {CALL(ioctl), refuse_file_system_change, request(0x94, 63)},

#ifdef SYS_open
    // The older spellings, which arm64 does not have
    {CALL(open), DO(gated::open(c, c.name(0), c.integer(1), c.mode(2))), without(1, O_PATH)},
    {CALL(creat), DO(gated::open(c, c.name(0), O_CREAT | O_WRONLY | O_TRUNC, c.mode(1)))},
    {CALL(mkdir), DO(make_directory(c, c.name(0), c.mode(1)))},
    {CALL(mknod), DO(make_node(c, c.name(0), c.mode(1), static_cast<unsigned>(c.argument(2))))},
    {CALL(symlink), DO(make_symlink(c, c.name(0).text, c.name(1)))},
    {CALL(link), DO(make_link(c, c.name(0), c.name(1), 0))},
    {CALL(unlink), DO(gated::remove(c, c.name(0), 0))},
    {CALL(rmdir), DO(gated::remove(c, c.name(0), AT_REMOVEDIR))},
    {CALL(rename), DO(gated::rename(c, c.name(0), c.name(1), 0))},
    {CALL(chmod), DO(change_mode(c, {c.name(0)}, c.mode(1)))},
    {CALL(chown), DO(change_owner(c, {c.name(0)}, 1))},
    {CALL(lchown), DO(change_owner(c, {c.name(0), AT_SYMLINK_NOFOLLOW}, 1))},
    {CALL(utime), DO(change_times(c, {c.name(0)}, read_seconds(c, 1)))},
    {CALL(utimes), DO(change_times(c, {c.name(0)}, read_timevals(c, 1)))},
    {CALL(futimesat), DO(change_times(c, subject_or_descriptor(c, 0), read_timevals(c, 2)))},
    {CALL(iopl), privileged}, {CALL(ioperm), privileged},
#endif

    // Sockets
    {CALL(socket), make_socket},
    {CALL(socketpair), make_socket_pair},
    {CALL(bind), gated::bind},
    {CALL(listen), gated::listen},
    {CALL(connect), gated::connect},
    {CALL(sendto), refuse_fast_open, with(3, MSG_FASTOPEN)},
    {CALL(sendto), send_to, given(4)},
    {CALL(setsockopt), set_socket_option, is(2, IP_OPTIONS)},
    {CALL(setsockopt), set_socket_option, is(2, IPV6_RTHDR)},
    {CALL(setsockopt), set_socket_option, is(2, IPV6_2292PKTOPTIONS)},
    {CALL(sendmsg), refuse_fast_open, with(2, MSG_FASTOPEN)},
    {CALL(sendmmsg), refuse_fast_open, with(3, MSG_FASTOPEN)},

    // Other processes
    {CALL(kill), gated::kill},
    {CALL(tkill), DO(signal_thread(c, 1))},
    {CALL(tgkill), DO(signal_thread(c, 2))},
    {CALL(rt_sigqueueinfo), DO(signal_thread(c, 1))},
    {CALL(rt_tgsigqueueinfo), DO(signal_thread(c, 2))},
    {CALL(pidfd_open), first_is_a_process},
    {CALL(pidfd_send_signal), signal_through_descriptor},
    {CALL(fcntl), set_owner, is(1, F_SETOWN)},
    {CALL(fcntl), set_owner_extended, is(1, F_SETOWN_EX)},
    {CALL(ioctl), set_socket_owner, is(1, FIOSETOWN)},
    {CALL(ioctl), set_socket_owner, is(1, SIOCSPGRP)},
    {CALL(prlimit64), DO(c.argument(2) == 0 ? Reply::proceed() : first_is_a_process(c)), given(0)},
    {CALL(setpriority), DO(set_priority(c, 0))},
    {CALL(ioprio_set), DO(set_priority(c, 1))},
    {CALL(sched_setparam), first_is_a_process, given(0)},
    {CALL(sched_setscheduler), first_is_a_process, given(0)},
    {CALL(sched_setaffinity), first_is_a_process, given(0)},
    {CALL(sched_setattr), first_is_a_process, given(0)},
    {CALL(migrate_pages), first_is_inspected, given(0)},
    {CALL(move_pages), first_is_inspected, given(0)},
    {CALL(process_vm_readv), first_is_inspected},
    {CALL(process_vm_writev), first_is_inspected},
    {CALL(ptrace), second_is_inspected, is(0, PTRACE_ATTACH)},
    {CALL(ptrace), second_is_inspected, is(0, PTRACE_SEIZE)},

    // Objects that the host shares
    {CALL(shmget), DO(get_ipc_object(c, Thing::shared_memory))},
    {CALL(shmat), DO(use_ipc_object(c, Thing::shared_memory))},
    {CALL(shmctl), DO(control_ipc_object(c, Thing::shared_memory, 1))},
    {CALL(semget), DO(get_ipc_object(c, Thing::semaphores))},
    {CALL(semop), DO(use_ipc_object(c, Thing::semaphores))},
    {CALL(semtimedop), DO(use_ipc_object(c, Thing::semaphores))},
    {CALL(semctl), DO(control_ipc_object(c, Thing::semaphores, 2))},
    {CALL(msgget), DO(get_ipc_object(c, Thing::message_queue))},
    {CALL(msgsnd), DO(use_ipc_object(c, Thing::message_queue))},
    {CALL(msgrcv), DO(use_ipc_object(c, Thing::message_queue))},
    {CALL(msgctl), DO(control_ipc_object(c, Thing::message_queue, 1))},
    {CALL(mq_open), refuse_queue},
    {CALL(mq_unlink), refuse_queue},

    // What the gate relies on
    {CALL(rt_sigaction), restart_after_child_signal, is(0, SIGCHLD)},
    {CALL(prctl), stay_dumpable, is(0, PR_SET_DUMPABLE)},
    {CALL(seccomp), refuse_listener, with(1, SECCOMP_FILTER_FLAG_NEW_LISTENER)},
    {CALL(clone), refuse_namespace, with(0, CLONE_NEWUSER)},
    {CALL(unshare), refuse_namespace, with(0, CLONE_NEWUSER)},
    {CALL(setns), refuse_namespace},

    // What these do cannot be seen or held
    {CALL(bpf), refuse_unseen},     {CALL(perf_event_open), refuse_unseen}, {CALL(userfaultfd), refuse_unseen},
    {CALL(keyctl), refuse_unseen},  {CALL(add_key), refuse_unseen},         {CALL(request_key), refuse_unseen},
    {CALL(quotactl), refuse_unseen}, {CALL(fanotify_init), refuse_unseen},

    // Root's
    {CALL(clone), privileged, with(0, CLONE_NEWNS)},    {CALL(unshare), privileged, with(0, CLONE_NEWNS)},
    {CALL(clone), privileged, with(0, CLONE_NEWNET)},   {CALL(unshare), privileged, with(0, CLONE_NEWNET)},
    {CALL(clone), privileged, with(0, CLONE_NEWPID)},   {CALL(unshare), privileged, with(0, CLONE_NEWPID)},
    {CALL(clone), privileged, with(0, CLONE_NEWIPC)},   {CALL(unshare), privileged, with(0, CLONE_NEWIPC)},
    {CALL(clone), privileged, with(0, CLONE_NEWUTS)},   {CALL(unshare), privileged, with(0, CLONE_NEWUTS)},
    {CALL(clone), privileged, with(0, CLONE_NEWCGROUP)}, {CALL(unshare), privileged, with(0, CLONE_NEWCGROUP)},
    {CALL(unshare), privileged, with(0, new_time_namespace)},
    {CALL(mount), privileged},         {CALL(umount2), privileged},       {CALL(pivot_root), privileged},
    {CALL(chroot), privileged},        {CALL(fsopen), privileged},        {CALL(fspick), privileged},
    {CALL(fsmount), privileged},       {CALL(move_mount), privileged},    {CALL(mount_setattr), privileged},
    {CALL(swapon), privileged},        {CALL(swapoff), privileged},       {CALL(reboot), privileged},
    {CALL(sethostname), privileged},   {CALL(setdomainname), privileged}, {CALL(settimeofday), privileged},
    {CALL(clock_settime), privileged}, {CALL(init_module), privileged},   {CALL(finit_module), privileged},
    {CALL(delete_module), privileged}, {CALL(kexec_load), privileged},    {CALL(acct), privileged},
    {CALL(syslog), privileged},        {CALL(vhangup), privileged},       {CALL(open_by_handle_at), privileged},
});
// clang-format on

}  // namespace

std::span<const GatedCall> gated_calls() { return table; }

}  // namespace sbx
