#include "platform/tree/process_tree.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <map>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <csignal>
#include "platform/posix/files.hpp"
#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/text.hpp"

namespace sbx {

void adopt_orphans() { check(::prctl(PR_SET_CHILD_SUBREAPER, 1), "PR_SET_CHILD_SUBREAPER"); }

std::vector<pid_t> descendants(const std::function<bool(pid_t)>& spared) {
  std::multimap<pid_t, ProcessFacts> by_parent;
  for (const ProcessFacts& process : all_processes()) by_parent.emplace(process.parent, process);
  const pid_t self = ::getpid();
  std::vector<pid_t> found;
  std::vector<pid_t> pending{self};
  while (!pending.empty()) {
    const pid_t parent = pending.back();
    pending.pop_back();
    while (const auto child = by_parent.extract(parent)) {
      const ProcessFacts& process = child.mapped();
      if (parent == self && spared && spared(process.id)) continue;
      if (!process.zombie) found.push_back(process.id);
      pending.push_back(process.id);
    }
  }
  return found;
}

namespace {

/// A command can take any name, but cannot shed its filter.
bool is_supervisor(pid_t process) {
  const auto filters_of = [](const std::string& status) { return proc_field(status, "Seccomp_filters"); };
  const std::string status = try_read_file(proc_path(process, "status")).value_or("");
  return status.starts_with("Name:\tsbx-") &&
         filters_of(status) == filters_of(try_read_file("/proc/self/status").value_or(""));
}

}  // namespace

void succeed_other_daemons(const std::string& home) {
  // The mark is a limit that the kernel no longer uses, that every process inherits, and that the gate lets
  // no command change. Its low bits are the daemon's process id.
  constexpr rlim_t id_bits = (1U << 22U) - 1;
  const rlim_t family =
      (stable_hash(home + read_link(AT_FDCWD, "/proc/self/ns/pid").value_or("")) >> 2U | rlim_t{1} << 62U) &
      ~id_bits;
  const auto daemon_of = [&](pid_t process) {
    rlimit mark{};
    const bool is_marked =
        ::prlimit(process, RLIMIT_LOCKS, nullptr, &mark) == 0 && (mark.rlim_cur & ~id_bits) == family;
    return is_marked ? static_cast<pid_t>(mark.rlim_cur & id_bits) : 0;
  };
  rlimit own{};
  ::getrlimit(RLIMIT_LOCKS, &own);
  own.rlim_cur = family | static_cast<rlim_t>(::getpid());
  ::setrlimit(RLIMIT_LOCKS, &own);
  constexpr int most_rounds = 100;
  for (int round = 0, killed = 1; killed != 0 && round < most_rounds; ++round) {
    killed = 0;
    for (const DirectoryEntry& entry : list_directory(AT_FDCWD, "/proc")) {
      const pid_t process = parse_number<pid_t>(entry.name).value_or(::getpid());
      const pid_t daemon = process == ::getpid() ? 0 : daemon_of(process);
      const auto is_alive = [](pid_t id) {
        return !process_facts(id).value_or(ProcessFacts{0, true, 0, 0, 0, 0, 0}).zombie;
      };
      if (daemon == 0 || !is_alive(process)) continue;
      if (daemon == process && round == 0) ::kill(daemon, SIGUSR1);
      // A supervisor that has lost its daemon first ends its command, and writes down what that has changed.
      const bool is_orphan = daemon == ::getpid() || daemon_of(daemon) != daemon || !is_alive(daemon);
      if (is_orphan && !is_supervisor(process)) killed += ::kill(process, SIGKILL) == 0 ? 1 : 0;
    }
  }
}

TreeWatch::TreeWatch() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);
  fd_ = Fd(check(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd"));
}

bool TreeWatch::reap(const std::function<void(pid_t, int)>& ended) const {
  signalfd_siginfo signal{};
  [[maybe_unused]] const ssize_t cleared = ::read(fd(), &signal, sizeof signal);
  for (;;) {
    int status = 0;
    const pid_t child = ::waitpid(-1, &status, WNOHANG | __WALL);
    if (child <= 0) return child == 0;
    if (!WIFSTOPPED(status)) ended(child, status);
  }
}

}  // namespace sbx
