#include "platform/process_tree.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <map>

#include "platform/linux/procfs.hpp"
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

}  // namespace sbx
