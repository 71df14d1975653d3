#include "platform/linux/backends/refused_calls.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <cstddef>
#include "platform/linux/filter/filter.hpp"
#include "policy/lists.hpp"

namespace sbx {
namespace {

std::vector<RefusedCall> refused_calls() {
  constexpr Condition new_user{0, CLONE_NEWUSER, CLONE_NEWUSER};
  std::vector<RefusedCall> calls{{SYS_clone, EPERM, new_user},
                                 {SYS_unshare, EPERM, new_user},
                                 {SYS_setns, EPERM},
                                 {SYS_bpf, ENOSYS},
                                 {SYS_perf_event_open, ENOSYS},
                                 {SYS_userfaultfd, ENOSYS},
                                 {SYS_keyctl, ENOSYS},
                                 {SYS_add_key, ENOSYS},
                                 {SYS_request_key, ENOSYS},
                                 {SYS_quotactl, ENOSYS},
                                 {SYS_fanotify_init, ENOSYS},
                                 {SYS_syslog, EPERM}};
  // AF_VSOCK, for one, leads from any network namespace to the machine's host.
  constexpr std::array confined{AF_UNIX, AF_INET, AF_INET6, AF_NETLINK};
  constexpr int beyond_all_families = 64;
  for (int family = 1; family < beyond_all_families; ++family) {
    if (!contains(confined, family))
      calls.push_back({SYS_socket, EAFNOSUPPORT, {0, UINT32_MAX, static_cast<std::uint64_t>(family)}});
  }
  return calls;
}

/// Each with the argument that is its owner. The group follows that.
constexpr auto owner_calls = std::to_array<std::pair<unsigned, unsigned>>({
    {SYS_fchown, 1},
    {SYS_fchownat, 2},
#ifdef SYS_chown
    {SYS_chown, 1},
    {SYS_lchown, 1},
#endif
});

/// Only our own ids exist in the namespace, and others would give EINVAL. Programs expect EPERM. libseccomp
/// cannot compare an argument twice.
std::string refuse_foreign_id(unsigned call, unsigned argument, unsigned own) {
  const auto lower_half =
      static_cast<unsigned>(offsetof(seccomp_data, args) + (argument * sizeof(std::uint64_t)));
  const std::array<sock_filter, 6> program{{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
                                            {BPF_JMP | BPF_JEQ | BPF_K, 0, 4, call},
                                            {BPF_LD | BPF_W | BPF_ABS, 0, 0, lower_half},
                                            {BPF_JMP | BPF_JEQ | BPF_K, 2, 0, UINT32_MAX},
                                            {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, own},
                                            {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EPERM}}};
  return {reinterpret_cast<const char*>(program.data()), sizeof program};
}

}  // namespace

std::string compile_refused_calls() {
  std::string program;
  for (const auto& [call, owner] : owner_calls)
    program.append(refuse_foreign_id(call, owner, ::geteuid()))
        .append(refuse_foreign_id(call, owner + 1, ::getegid()));
  return program + compile_filter(refused_calls());
}

}  // namespace sbx
