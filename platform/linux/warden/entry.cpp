#include "platform/linux/warden/entry.hpp"

#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <array>
#include "platform/linux/warden_descriptors.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx {
namespace {

std::vector<sock_filter> read_filter() {
  const off_t size = status_of(warden_fd::filter).st_size;
  std::vector<sock_filter> program(static_cast<std::size_t>(size) / sizeof(sock_filter));
  // All wardens share this descriptor's offset.
  if (::pread(warden_fd::filter, program.data(), program.size() * sizeof(sock_filter), 0) != size)
    throw SystemError(EIO, "filter");
  return program;
}

/// Returns the listener for the trapped calls.
Fd install_filter(std::vector<sock_filter> instructions) {
  const sock_fprog filter{static_cast<unsigned short>(instructions.size()), instructions.data()};
  // Some kernels would otherwise slow every confined process down with a Spectre mitigation.
  constexpr unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV |
                                  SECCOMP_FILTER_FLAG_SPEC_ALLOW;
  Fd listener(::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter));
  if (listener) return listener;
  throw SystemError(
      errno, errno == EBUSY ? "another supervisor (WSL2, a container's or sbx) has the one seccomp listener"
                            : "cannot install a seccomp filter");
}

}  // namespace

void drop_privileges() {
  check(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "PR_SET_NO_NEW_PRIVS");
  constexpr unsigned on_files =
      (1U << CAP_CHOWN) | (1U << CAP_DAC_OVERRIDE) | (1U << CAP_FOWNER) | (1U << CAP_FSETID);
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{};
  check(::syscall(SYS_capget, &header, sets.data()), "capget");
  const unsigned kept = ::geteuid() == 0 ? sets[0].permitted & on_files : 0;
  sets = {{{kept, kept, 0}, {}}};
  check(::syscall(SYS_capset, &header, sets.data()), "capset");
  // Then no process of this user can read or write the warden's memory, nor that of its helpers.
  check(::prctl(PR_SET_DUMPABLE, 0), "PR_SET_DUMPABLE");
}

Fd enter_confinement(const Wall& wall) {
  check(::prctl(PR_SET_DUMPABLE, 1), "PR_SET_DUMPABLE");
  wall.raise();
  return install_filter(read_filter());
}

}  // namespace sbx
