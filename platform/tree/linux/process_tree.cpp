#include "platform/tree/process_tree.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <map>

#include <sys/signalfd.h>
#include <sys/wait.h>
#include <csignal>
#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/system_error.hpp"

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
