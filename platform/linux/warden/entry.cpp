#include "platform/linux/warden/entry.hpp"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <algorithm>
#include <array>
#include <cstddef>
#include "platform/linux/kernel/read_mark.hpp"
#include "platform/linux/kernel/warden_descriptors.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/lists.hpp"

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

#ifdef __x86_64__
constexpr std::uint32_t native = AUDIT_ARCH_X86_64;
#else
constexpr std::uint32_t native = AUDIT_ARCH_AARCH64;
#endif
constexpr std::uint16_t load = BPF_LD | BPF_W | BPF_ABS;

constexpr std::uint32_t place_of(std::size_t argument) {
  return static_cast<std::uint32_t>(offsetof(seccomp_data, args) + (8 * argument));
}

/// See `read_mark`.
constexpr auto pass_marked_reads = std::to_array<sock_filter>(
    {{load, 0, 0, offsetof(seccomp_data, arch)},
     {BPF_JMP | BPF_JEQ, 0, 10, native},
     {load, 0, 0, offsetof(seccomp_data, nr)},
     {BPF_JMP | BPF_JEQ, 0, 8, SYS_openat},
     {load, 0, 0, place_of(2)},
     {BPF_JMP | BPF_JSET, 6, 0, O_ACCMODE | O_CREAT | O_TRUNC | (O_TMPFILE & ~O_DIRECTORY)},
     {load, 0, 0, place_of(1)},
     {BPF_ALU | BPF_XOR, 0, 0, read_mark},
     {BPF_MISC | BPF_TAX, 0, 0, 0},
     {load, 0, 0, place_of(5)},
     {BPF_JMP | BPF_JEQ | BPF_X, 0, 1, 0},
     {BPF_RET, 0, 0, SECCOMP_RET_ALLOW}});

/// Instructions to go before the filter. They let an open that only reads a file pass to the ruleset. Opening
/// a directory (O_TMPFILE has that bit) is still trapped, because the ruleset cannot let one on the way to a
/// denied path be listed.
std::array<sock_filter, 7> pass_reads(std::uint32_t call, std::size_t flags_argument) {
  return {{{load, 0, 0, offsetof(seccomp_data, arch)},
           {BPF_JMP | BPF_JEQ, 0, 5, native},
           {load, 0, 0, offsetof(seccomp_data, nr)},
           {BPF_JMP | BPF_JEQ, 0, 3, call},
           {load, 0, 0, place_of(flags_argument)},
           {BPF_JMP | BPF_JSET, 1, 0, O_ACCMODE | O_CREAT | O_TRUNC | O_TMPFILE},
           {BPF_RET, 0, 0, SECCOMP_RET_ALLOW}}};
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

Fd enter_confinement(const LandlockRuleset& ruleset) {
  check(::prctl(PR_SET_DUMPABLE, 1), "PR_SET_DUMPABLE");
  ruleset.raise();
  std::vector<sock_filter> filter;
  if (ruleset.is_open_to_reads()) std::ranges::copy(pass_marked_reads, std::back_inserter(filter));
  if (ruleset.stands_alone()) {
    std::ranges::copy(pass_reads(SYS_openat, 2), std::back_inserter(filter));
#ifdef SYS_open
    std::ranges::copy(pass_reads(SYS_open, 1), std::back_inserter(filter));
#endif
  }
  append(filter, read_filter());
  return install_filter(std::move(filter));
}

}  // namespace sbx
