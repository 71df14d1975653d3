// restricted-host LIMIT[,LIMIT...] COMMAND...: runs the command as on a host with these limits.

#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <sstream>
#include <stdexcept>
#include <string>

namespace {

/// What Docker's default profile leaves out when no capability is added, of the calls that a kernel has.
constexpr const char* not_in_docker =
    "acct add_key bpf clock_settime delete_module fanotify_init finit_module fsconfig fsmount fsopen fspick "
    "get_mempolicy init_module io_uring_enter io_uring_register io_uring_setup ioperm iopl kcmp "
    "kexec_file_load kexec_load keyctl lookup_dcookie mbind migrate_pages mount mount_setattr move_mount "
    "move_pages open_by_handle_at open_tree perf_event_open pidfd_getfd pivot_root process_madvise quotactl "
    "quotactl_fd reboot request_key set_mempolicy setdomainname sethostname setns settimeofday swapoff "
    "swapon "
    "sysfs syslog umount2 unshare userfaultfd ustat vhangup";

void expect(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error(what);
}

void answer(scmp_filter_ctx filter, const std::string& calls, std::uint32_t action) {
  std::istringstream names(calls);
  for (std::string name; names >> name;)
    expect(::seccomp_rule_add(filter, action, ::seccomp_syscall_resolve_name(name.c_str()), 0) == 0, name);
}

void refuse_flag(scmp_filter_ctx filter, int call, scmp_datum_t flag) {
  const scmp_arg_cmp is_set{0, SCMP_CMP_MASKED_EQ, flag, flag};
  expect(::seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(EPERM), call, 1, &is_set) == 0, "a flag");
}

void add_limit(scmp_filter_ctx filter, const std::string& limit) {
  if (limit == "no-namespaces") {
    refuse_flag(filter, SCMP_SYS(clone), CLONE_NEWUSER);
    refuse_flag(filter, SCMP_SYS(unshare), CLONE_NEWUSER);
    answer(filter, "clone3", SCMP_ACT_ERRNO(ENOSYS));
  } else if (limit == "docker") {
    answer(filter, not_in_docker, SCMP_ACT_ERRNO(EPERM));
    for (const int flag : {CLONE_NEWNS, CLONE_NEWCGROUP, CLONE_NEWUTS, CLONE_NEWIPC, CLONE_NEWUSER,
                           CLONE_NEWPID, CLONE_NEWNET})
      refuse_flag(filter, SCMP_SYS(clone), static_cast<scmp_datum_t>(flag));
    answer(filter, "clone3", SCMP_ACT_ERRNO(ENOSYS));
  } else if (limit == "listener-taken") {
    answer(filter, "acct", SCMP_ACT_NOTIFY);
  } else {
    expect(limit == "no-landlock", "the limits are no-namespaces, docker, listener-taken and no-landlock");
    answer(filter, "landlock_create_ruleset landlock_add_rule landlock_restrict_self",
           SCMP_ACT_ERRNO(ENOSYS));
  }
}

void impose(const std::string& limits) {
  scmp_filter_ctx filter = ::seccomp_init(SCMP_ACT_ALLOW);
  expect(filter != nullptr, "seccomp_init");
  std::istringstream names(limits);
  for (std::string limit; std::getline(names, limit, ',');) add_limit(filter, limit);
  expect(::seccomp_load(filter) == 0, "seccomp_load");
  // The listener is taken for as long as it is open, so the command inherits it.
  if (const int listener = ::seccomp_notify_fd(filter); listener >= 0) ::fcntl(listener, F_SETFD, 0);
  ::seccomp_release(filter);
}

}  // namespace

int main(int count, char** words) {
  try {
    expect(count > 2, "give the limits and a command");
    impose(words[1]);
    ::execvp(words[2], words + 2);
    std::perror(words[2]);
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "restricted-host: %s\n", error.what()));
  }
  return 2;
}
