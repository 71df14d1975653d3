#include "platform/linux/gate/system_calls.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/fsverity.h>
#include <linux/sockios.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>

#include <netinet/in.h>
#include <sys/resource.h>
#include <csignal>

#include "platform/linux/gate/attribute_calls.hpp"
#include "platform/linux/gate/entry_calls.hpp"
#include "platform/linux/gate/ipc_calls.hpp"
#include "platform/linux/gate/open_calls.hpp"
#include "platform/linux/gate/process_calls.hpp"
#include "platform/linux/gate/socket_calls.hpp"

namespace sbx {
namespace {

using namespace gated;  // NOLINT(google-build-using-namespace): the table names every one of them
using Thing = Claims::Thing;

constexpr std::uint64_t new_time_namespace = 0x80;
constexpr std::uint64_t without_appending = 0x20;  // RWF_NOAPPEND, from Linux 6.9

/// Only the lower half counts, since the kernel ignores the rest of these arguments.
constexpr Condition is(unsigned argument, std::uint64_t value) { return {argument, UINT32_MAX, value}; }
constexpr Condition with(unsigned argument, std::uint64_t flag) { return {argument, flag, flag}; }
constexpr Condition without(unsigned argument, std::uint64_t flag) { return {argument, flag, 0}; }
constexpr Condition given(unsigned argument) { return {argument, 0, 0, true}; }
/// An ioctl by its type and number, whatever size and direction it claims.
constexpr Condition request(unsigned type, unsigned number) { return {1, 0xffff, (type << 8U) | number}; }

constexpr int x86_only([[maybe_unused]] int number) {
#ifdef __x86_64__
  return number;
#else
  return -1;
#endif
}

Reply first_is_a_process(Call& call) { return reach_process(call, call.integer(0)); }
Reply first_is_inspected(Call& call) { return inspect_process(call, call.integer(0)); }
Reply refuse_namespace(Call&) { Call::refuse("a new namespace", Reason::own_sandbox); }
Reply refuse_fast_open(Call&) { Call::refuse("MSG_FASTOPEN", Reason::fast_open, EOPNOTSUPP); }
Reply refuse_queue(Call&) { Call::refuse("a POSIX message queue", Reason::shared_with_host, EACCES); }
Reply refuse_file_system_change(Call&) { Call::refuse("a file system's ioctl", Reason::file_system_change); }

Reply refuse_unseen(Call&) { Call::refuse("the kernel", Reason::unseen_call, ENOSYS); }

Reply refuse_listener(Call&) {
  // Once the warden's listener had closed, a command's own could continue every trapped call.
  Call::refuse("a seccomp listener", Reason::own_sandbox, EBUSY);
}

/// By this limit, which has no effect, the next daemon finds the command.
Reply keep_mark(Call& call, std::uint64_t wanted, std::uint64_t old) {
  if (wanted == 0) return Reply::proceed();
  if (rlimit mark{}; old != 0 && ::getrlimit(RLIMIT_LOCKS, &mark) == 0) call.write(old, &mark, sizeof mark);
  return Reply::value(0);
}

Reply set_limit_of_process(Call& call) {
  if (call.argument(2) != 0 && call.integer(1) != RLIMIT_LOCKS) return first_is_a_process(call);
  return keep_mark(call, call.argument(2), call.argument(3));
}

/// A process that is not dumpable would hide its memory from the gate.
Reply stay_dumpable(Call& call) { return call.argument(1) == 0 ? Reply::value(0) : Reply::proceed(); }

// From 424 on the numbers are written out: they are the same on every architecture, and many are newer than
// Debian 12's headers.
#define CALL(name) SCMP_SYS(name), #name
#define DO(expression) [](Call& c) { return expression; }

}  // namespace

const std::vector<CallGroup>& system_calls() {
  // clang-format off
  static const std::vector<CallGroup> table{
    {Treatment::gated, "opens or executes a file", {
      {CALL(openat), DO(gated::open(c, c.name_at(0), c.integer(2), c.mode(3))), without(2, O_PATH)},
      {CALL(open), DO(gated::open(c, c.name(0), c.integer(1), c.mode(2))), without(1, O_PATH)},
      {CALL(creat), DO(gated::open(c, c.name(0), O_CREAT | O_WRONLY | O_TRUNC, c.mode(1)))},
      {437, "openat2", gated::openat2},
      {CALL(execve), DO(execute(c, c.name(0), 0))},
      {CALL(execveat), DO(execute(c, c.name_at(0), c.integer(4)))},
    }},
    {Treatment::gated, "makes, removes or moves a name", {
      {CALL(mkdirat), DO(make_directory(c, c.name_at(0), c.mode(2)))},
      {CALL(mkdir), DO(make_directory(c, c.name(0), c.mode(1)))},
      {CALL(mknodat), DO(make_node(c, c.name_at(0), c.mode(2), static_cast<unsigned>(c.argument(3))))},
      {CALL(mknod), DO(make_node(c, c.name(0), c.mode(1), static_cast<unsigned>(c.argument(2))))},
      {CALL(symlinkat), DO(make_symlink(c, c.name(0).text, c.name_at(1)))},
      {CALL(symlink), DO(make_symlink(c, c.name(0).text, c.name(1)))},
      {CALL(linkat), DO(make_link(c, c.name_at(0), c.name_at(2), c.integer(4)))},
      {CALL(link), DO(make_link(c, c.name(0), c.name(1), 0))},
      {CALL(unlinkat), DO(gated::remove(c, c.name_at(0), c.integer(2)))},
      {CALL(unlink), DO(gated::remove(c, c.name(0), 0))},
      {CALL(rmdir), DO(gated::remove(c, c.name(0), AT_REMOVEDIR))},
      {CALL(renameat2), DO(gated::rename(c, c.name_at(0), c.name_at(2),
                                         static_cast<unsigned>(c.argument(4))))},
      {CALL(renameat), DO(gated::rename(c, c.name_at(0), c.name_at(2), 0))},
      {CALL(rename), DO(gated::rename(c, c.name(0), c.name(1), 0))},
    }},
    {Treatment::gated, "changes a file's length or attributes, which the ruleset does not cover", {
      {CALL(truncate), gated::truncate},
      {CALL(fchmod), DO(change_mode(c, Subject::descriptor(c.integer(0)), c.mode(1)))},
      {CALL(fchmodat), DO(change_mode(c, {c.name_at(0)}, c.mode(2)))},
      {452, "fchmodat2", DO(change_mode(c, {c.name_at(0), c.integer(3)}, c.mode(2)))},
      {CALL(chmod), DO(change_mode(c, {c.name(0)}, c.mode(1)))},
      {CALL(fchown), DO(change_owner(c, Subject::descriptor(c.integer(0)), 1))},
      {CALL(fchownat), DO(change_owner(c, {c.name_at(0), c.integer(4)}, 2))},
      {CALL(chown), DO(change_owner(c, {c.name(0)}, 1))},
      {CALL(lchown), DO(change_owner(c, {c.name(0), AT_SYMLINK_NOFOLLOW}, 1))},
      {CALL(utimensat), DO(change_times(c, subject_or_descriptor(c, c.integer(3)), read_timespecs(c, 2)))},
      {CALL(utime), DO(change_times(c, {c.name(0)}, read_seconds(c, 1)))},
      {CALL(utimes), DO(change_times(c, {c.name(0)}, read_timevals(c, 1)))},
      {CALL(futimesat), DO(change_times(c, subject_or_descriptor(c, 0), read_timevals(c, 2)))},
      {CALL(setxattr), DO(set_extended_attribute(c, {c.name(0)}))},
      {CALL(lsetxattr), DO(set_extended_attribute(c, {c.name(0), AT_SYMLINK_NOFOLLOW}))},
      {CALL(fsetxattr), DO(set_extended_attribute(c, Subject::descriptor(c.integer(0))))},
      {CALL(removexattr), DO(remove_extended_attribute(c, {c.name(0)}))},
      {CALL(lremovexattr), DO(remove_extended_attribute(c, {c.name(0), AT_SYMLINK_NOFOLLOW}))},
      {CALL(fremovexattr), DO(remove_extended_attribute(c, Subject::descriptor(c.integer(0))))},
      {CALL(ioctl), DO(set_file_flags(c, sizeof(int))), is(1, FS_IOC_SETFLAGS)},
      {CALL(ioctl), DO(set_file_flags(c, sizeof(fsxattr))), is(1, FS_IOC_FSSETXATTR)},
    }},
    {Treatment::refused, "connects without connect()", {
      {CALL(sendto), refuse_fast_open, with(3, MSG_FASTOPEN)},
      {CALL(sendmsg), refuse_fast_open, with(2, MSG_FASTOPEN)},
      {CALL(sendmmsg), refuse_fast_open, with(3, MSG_FASTOPEN)},
    }},
    {Treatment::gated, "makes a socket, or names an address", {
      {CALL(socket), make_socket},
      {CALL(bind), gated::bind},
      {CALL(listen), gated::listen},
      {CALL(connect), gated::connect},
      {CALL(sendto), send_to, given(4)},
      {CALL(setsockopt), set_socket_option, is(2, IP_OPTIONS)},
      {CALL(setsockopt), set_socket_option, is(2, IPV6_RTHDR)},
      {CALL(setsockopt), set_socket_option, is(2, IPV6_2292PKTOPTIONS)},
    }},
    {Treatment::gated, "names another process", {
      {CALL(kill), gated::kill},
      {CALL(tkill), DO(signal_thread(c, 1))},
      {CALL(tgkill), DO(signal_thread(c, 2))},
      {CALL(rt_sigqueueinfo), DO(signal_thread(c, 1))},
      {CALL(rt_tgsigqueueinfo), DO(signal_thread(c, 2))},
      {434, "pidfd_open", first_is_a_process},
      {424, "pidfd_send_signal", signal_through_descriptor},
      {CALL(fcntl), set_owner, is(1, F_SETOWN)},
      {CALL(fcntl), set_owner_extended, is(1, F_SETOWN_EX)},
      {CALL(ioctl), set_socket_owner, is(1, FIOSETOWN)},
      {CALL(ioctl), set_socket_owner, is(1, SIOCSPGRP)},
      {CALL(prlimit64), set_limit_of_process, given(0)},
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
      {CALL(ptrace), trace, is(0, PTRACE_ATTACH)},
      {CALL(ptrace), trace, is(0, PTRACE_SEIZE)},
      {CALL(ptrace), trace, is(0, PTRACE_SETOPTIONS)},
    }},
    {Treatment::gated, "names a System V object, and those are shared with the host", {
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
    }},
    {Treatment::watched, "changes what the gate relies on, or would meet the ruleset", {
      {CALL(umask), note_umask},
      {CALL(prlimit64), DO(keep_mark(c, c.argument(2), c.argument(3))), is(1, RLIMIT_LOCKS)},
      {CALL(setrlimit), DO(keep_mark(c, c.argument(1), 0)), is(0, RLIMIT_LOCKS)},
      {CALL(socketpair), make_socket_pair},
      {CALL(rt_sigaction), restart_after_child_signal, is(0, SIGCHLD)},
      {CALL(prctl), stay_dumpable, is(0, PR_SET_DUMPABLE)},
      {CALL(ioctl), open_terminal_peer, is(1, TIOCGPTPEER)},
    }},
    {Treatment::watched, "lets a descriptor that only appends reach the bytes that undo has not copied", {
      {CALL(ftruncate), DO(reach_old_bytes(c, c.integer(0)))},
      {CALL(fallocate), DO(reach_old_bytes(c, c.integer(0)))},
      {CALL(fcntl), DO((c.integer(2) & O_APPEND) != 0 ? Reply::proceed() : reach_old_bytes(c, c.integer(0))),
       is(1, F_SETFL)},
      {CALL(pwritev2), DO(reach_old_bytes(c, c.integer(0))), with(5, without_appending)},
      {CALL(io_submit), DO(reach_old_bytes(c, -1))},
    }},
    {Treatment::refused, "starts a sandbox or container of its own", {
      {CALL(seccomp), refuse_listener, with(1, SECCOMP_FILTER_FLAG_NEW_LISTENER)},
      {CALL(clone), refuse_namespace, with(0, CLONE_NEWUSER)},
      {CALL(unshare), refuse_namespace, with(0, CLONE_NEWUSER)},
      {CALL(setns), refuse_namespace},
    }},
    {Treatment::refused, "changes a file through a read-only descriptor, in a way that no rule covers", {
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
    }},
    {Treatment::refused, "names a POSIX message queue, and those are shared with the host", {
      {CALL(mq_open), refuse_queue},
      {CALL(mq_unlink), refuse_queue},
    }},
    {Treatment::refused, "does what the gate can neither see nor hold", {
      {CALL(bpf), refuse_unseen}, {CALL(perf_event_open), refuse_unseen}, {CALL(userfaultfd), refuse_unseen},
      {CALL(keyctl), refuse_unseen}, {CALL(add_key), refuse_unseen}, {CALL(request_key), refuse_unseen},
      {CALL(quotactl), refuse_unseen}, {CALL(fanotify_init), refuse_unseen},
    }},
    {Treatment::refused, "is root's power over the machine", {
      {CALL(clone), privileged, with(0, CLONE_NEWNS)}, {CALL(unshare), privileged, with(0, CLONE_NEWNS)},
      {CALL(clone), privileged, with(0, CLONE_NEWNET)}, {CALL(unshare), privileged, with(0, CLONE_NEWNET)},
      {CALL(clone), privileged, with(0, CLONE_NEWPID)}, {CALL(unshare), privileged, with(0, CLONE_NEWPID)},
      {CALL(clone), privileged, with(0, CLONE_NEWIPC)}, {CALL(unshare), privileged, with(0, CLONE_NEWIPC)},
      {CALL(clone), privileged, with(0, CLONE_NEWUTS)}, {CALL(unshare), privileged, with(0, CLONE_NEWUTS)},
      {CALL(clone), privileged, with(0, CLONE_NEWCGROUP)},
      {CALL(unshare), privileged, with(0, CLONE_NEWCGROUP)},
      {CALL(unshare), privileged, with(0, new_time_namespace)},
      {CALL(mount), privileged}, {CALL(umount2), privileged}, {CALL(pivot_root), privileged},
      {CALL(chroot), privileged}, {430, "fsopen", privileged}, {433, "fspick", privileged},
      {431, "fsconfig", privileged}, {432, "fsmount", privileged}, {429, "move_mount", privileged},
      {442, "mount_setattr", privileged}, {CALL(swapon), privileged}, {CALL(swapoff), privileged},
      {CALL(reboot), privileged}, {CALL(sethostname), privileged}, {CALL(setdomainname), privileged},
      {CALL(settimeofday), privileged}, {CALL(clock_settime), privileged}, {CALL(init_module), privileged},
      {CALL(finit_module), privileged}, {CALL(delete_module), privileged}, {CALL(kexec_load), privileged},
      {CALL(kexec_file_load), privileged}, {CALL(acct), privileged}, {CALL(syslog), privileged},
      {CALL(vhangup), privileged}, {CALL(open_by_handle_at), privileged}, {CALL(iopl), privileged},
      {CALL(ioperm), privileged},
    }},

    // Without a handler these are not reported, since programs probe for them and fall back.
    {Treatment::refused, "opens and changes files unseen by the gate", {
      {425, "io_uring_setup"}, {426, "io_uring_enter"}, {427, "io_uring_register"},
    }},
    {Treatment::refused, "keeps its flags in memory, where the filter cannot see a new namespace", {
      {435, "clone3"},
    }},
    {Treatment::refused, "would not hold: the gate's opens pass a command's own ruleset", {
      {444, "landlock_create_ruleset"}, {445, "landlock_add_rule"}, {446, "landlock_restrict_self"},
    }},
    {Treatment::refused, "is a newer spelling of a call that is gated or refused", {
      {463, "setxattrat"}, {466, "removexattrat"}, {469, "file_setattr"}, {428, "open_tree"},
      {467, "open_tree_attr"}, {443, "quotactl_fd"}, {460, "lsm_set_self_attr"},
    }},
    {Treatment::refused, "needs a descriptor that only a refused call gives", {
      {CALL(mq_timedsend)}, {CALL(mq_timedreceive)}, {CALL(mq_notify)}, {CALL(mq_getsetattr)},
      {CALL(fanotify_mark)},
    }},
    {Treatment::refused, "is obsolete, or was never implemented", {
      {CALL(_sysctl)}, {CALL(afs_syscall)}, {CALL(create_module)}, {CALL(epoll_ctl_old)},
      {CALL(epoll_wait_old)}, {CALL(get_kernel_syms)}, {CALL(getpmsg)}, {CALL(lookup_dcookie)},
      {CALL(nfsservctl)}, {CALL(putpmsg)}, {CALL(query_module)}, {CALL(security)}, {CALL(tuxcall)},
      {CALL(uselib)}, {CALL(vserver)},
    }},

    {Treatment::passed, "works through a descriptor that was judged when it was opened", {
      {CALL(read)}, {CALL(write)}, {CALL(readv)}, {CALL(writev)}, {CALL(pread64)}, {CALL(pwrite64)},
      {CALL(preadv)}, {CALL(pwritev)}, {CALL(preadv2)}, {CALL(lseek)}, {CALL(close)},
      {436, "close_range"}, {CALL(dup)}, {CALL(dup2)}, {CALL(dup3)}, {CALL(flock)}, {CALL(fsync)},
      {CALL(fdatasync)}, {CALL(sync)}, {CALL(syncfs)}, {CALL(sync_file_range)},
      {CALL(fadvise64)}, {CALL(readahead)}, {CALL(sendfile)}, {CALL(splice)}, {CALL(tee)},
      {CALL(vmsplice)}, {CALL(copy_file_range)}, {CALL(getdents)}, {CALL(getdents64)}, {CALL(io_setup)},
      {CALL(io_destroy)}, {CALL(io_cancel)}, {CALL(io_getevents)}, {CALL(io_pgetevents)},
      {CALL(accept)}, {CALL(accept4)}, {CALL(recvfrom)}, {CALL(recvmsg)}, {CALL(recvmmsg)}, {CALL(shutdown)},
      {CALL(getsockname)}, {CALL(getpeername)}, {CALL(getsockopt)}, {451, "cachestat"},
    }},
    {Treatment::passed, "reads names and metadata, which are no secret", {
      {CALL(stat)}, {CALL(lstat)}, {CALL(fstat)}, {CALL(newfstatat)}, {CALL(statx)}, {CALL(statfs)},
      {CALL(fstatfs)}, {CALL(ustat)}, {CALL(access)}, {CALL(faccessat)}, {439, "faccessat2"},
      {CALL(readlink)}, {CALL(readlinkat)}, {CALL(chdir)}, {CALL(fchdir)}, {CALL(getcwd)}, {CALL(getxattr)},
      {CALL(lgetxattr)}, {CALL(fgetxattr)}, {CALL(listxattr)}, {CALL(llistxattr)}, {CALL(flistxattr)},
      {CALL(name_to_handle_at)}, {CALL(inotify_init)}, {CALL(inotify_init1)}, {CALL(inotify_add_watch)},
      {CALL(inotify_rm_watch)}, {CALL(uname)}, {CALL(sysinfo)}, {CALL(sysfs)}, {CALL(getcpu)},
      {CALL(getrandom)}, {CALL(getpriority)}, {CALL(ioprio_get)}, {CALL(sched_getparam)},
      {CALL(sched_getscheduler)}, {CALL(sched_getaffinity)}, {CALL(sched_getattr)},
      {CALL(sched_get_priority_max)}, {CALL(sched_get_priority_min)}, {CALL(sched_rr_get_interval)},
      {CALL(getpgid)}, {CALL(getsid)}, {CALL(capget)}, {464, "getxattrat"}, {465, "listxattrat"},
      {468, "file_getattr"}, {457, "statmount"}, {458, "listmount"}, {470, "listns"},
      {459, "lsm_get_self_attr"}, {461, "lsm_list_modules"},
    }},
    {Treatment::passed, "concerns the caller's own memory", {
      {CALL(brk)}, {CALL(mmap)}, {CALL(munmap)}, {CALL(mremap)}, {CALL(mprotect)}, {CALL(msync)},
      {CALL(mincore)}, {CALL(madvise)}, {CALL(mlock)}, {CALL(mlock2)}, {CALL(munlock)}, {CALL(mlockall)},
      {CALL(munlockall)}, {CALL(mbind)}, {CALL(set_mempolicy)}, {450, "set_mempolicy_home_node"},
      {CALL(get_mempolicy)}, {CALL(remap_file_pages)}, {CALL(membarrier)}, {CALL(memfd_create)},
      {447, "memfd_secret"}, {CALL(pkey_alloc)}, {CALL(pkey_free)}, {CALL(pkey_mprotect)}, {CALL(shmdt)},
      {462, "mseal"}, {453, "map_shadow_stack"},
    }},
    {Treatment::passed, "concerns the caller's own process, whose ids cannot change without capabilities", {
      {CALL(fork)}, {CALL(vfork)}, {CALL(exit)}, {CALL(exit_group)}, {CALL(wait4)}, {CALL(waitid)},
      {CALL(getpid)}, {CALL(getppid)}, {CALL(gettid)}, {CALL(getpgrp)}, {CALL(setpgid)}, {CALL(setsid)},
      {CALL(getuid)}, {CALL(geteuid)}, {CALL(getgid)}, {CALL(getegid)}, {CALL(getresuid)}, {CALL(getresgid)},
      {CALL(getgroups)}, {CALL(setuid)}, {CALL(setgid)}, {CALL(setreuid)}, {CALL(setregid)},
      {CALL(setresuid)}, {CALL(setresgid)}, {CALL(setfsuid)}, {CALL(setfsgid)}, {CALL(setgroups)},
      {CALL(capset)}, {CALL(getrlimit)}, {CALL(getrusage)}, {CALL(times)},
      {CALL(personality)}, {CALL(arch_prctl)}, {CALL(modify_ldt)}, {CALL(set_thread_area)},
      {CALL(get_thread_area)}, {CALL(set_tid_address)}, {CALL(set_robust_list)}, {CALL(rseq)},
      {CALL(restart_syscall)}, {CALL(sched_yield)}, {471, "rseq_slice_yield"}, {x86_only(336), "uprobe"},
      {x86_only(335), "uretprobe"},
    }},
    {Treatment::passed, "names another process, but Landlock keeps it to the run", {
      {CALL(get_robust_list)}, {CALL(kcmp)}, {438, "pidfd_getfd"}, {440, "process_madvise"},
      {448, "process_mrelease"},
    }},
    {Treatment::passed, "waits, tells the time or signals the caller itself", {
      {CALL(rt_sigprocmask)}, {CALL(rt_sigreturn)}, {CALL(rt_sigpending)}, {CALL(rt_sigtimedwait)},
      {CALL(rt_sigsuspend)}, {CALL(sigaltstack)}, {CALL(signalfd)}, {CALL(signalfd4)}, {CALL(pause)},
      {CALL(alarm)}, {CALL(getitimer)}, {CALL(setitimer)}, {CALL(nanosleep)}, {CALL(clock_nanosleep)},
      {CALL(clock_gettime)}, {CALL(clock_getres)}, {CALL(gettimeofday)}, {CALL(time)}, {CALL(adjtimex)},
      {CALL(clock_adjtime)}, {CALL(timer_create)}, {CALL(timer_settime)}, {CALL(timer_gettime)},
      {CALL(timer_getoverrun)}, {CALL(timer_delete)}, {CALL(timerfd_create)}, {CALL(timerfd_settime)},
      {CALL(timerfd_gettime)}, {CALL(futex)}, {449, "futex_waitv"}, {CALL(poll)}, {CALL(ppoll)},
      {CALL(select)}, {CALL(pselect6)}, {CALL(epoll_create)}, {CALL(epoll_create1)}, {CALL(epoll_ctl)},
      {CALL(epoll_wait)}, {CALL(epoll_pwait)}, {441, "epoll_pwait2"}, {CALL(eventfd)}, {CALL(eventfd2)},
      {CALL(pipe)}, {CALL(pipe2)}, {455, "futex_wait"}, {454, "futex_wake"}, {456, "futex_requeue"},
    }},
  };
  // clang-format on
  return table;
}

const SystemCall* trap_for(const seccomp_data& made) {
  for (const CallGroup& group : system_calls()) {
    for (const SystemCall& row : group.calls) {
      if (row.number == made.nr && row.when.holds(made.args[row.when.argument]))
        return row.handle != nullptr ? &row : nullptr;
    }
  }
  return nullptr;
}

}  // namespace sbx
