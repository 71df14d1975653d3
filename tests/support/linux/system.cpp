#include "tests/support/system.hpp"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <csignal>
#include <cstring>

#include "platform/posix/system_error.hpp"

namespace sbx::test {

std::string best_backend() { return "warden"; }
Words on_linux(const Words& cases) { return cases; }
Words in_directory(const std::string& directory) { return {"/usr/bin/env", "-C", directory}; }
timespec change_time(const FileStatus& status) { return status.st_ctim; }

bool isolate() {
  if (::unshare(CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWNS) != 0) return false;
  const Fd socket(check(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "socket"));
  ifreq loopback{};
  std::memcpy(loopback.ifr_name, "lo", 3);
  loopback.ifr_flags = IFF_UP;
  check(::ioctl(socket.get(), SIOCSIFFLAGS, &loopback), "cannot bring loopback up");
  return ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
         ::mount("tmpfs", "/tmp", "tmpfs", 0, "mode=1777") == 0;
}

void watch_descendants() { check(::prctl(PR_SET_CHILD_SUBREAPER, 1), "prctl"); }

void settle_as_child() {
  // Changing the user closes our own /proc entries to us.
  check(::prctl(PR_SET_DUMPABLE, 1), "prctl");
  check(::prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
}

}  // namespace sbx::test
