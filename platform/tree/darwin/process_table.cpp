#include "platform/tree/darwin/process_table.hpp"

#include <sys/proc.h>
#include <sys/sysctl.h>

#include <algorithm>
#include <array>

#include "platform/posix/system_error.hpp"

namespace sbx {
namespace {

ProcessFacts facts_in(const kinfo_proc& entry) {
  const extern_proc& process = entry.kp_proc;
  return {process.p_pid, entry.kp_eproc.e_ppid, entry.kp_eproc.e_ucred.cr_uid,
          process.p_stat == SZOMB || (process.p_flag & P_WEXIT) != 0, process.p_starttime};
}

std::vector<ProcessFacts> list(int kind, int value, std::size_t expected) {
  std::array<int, 4> name{CTL_KERN, KERN_PROC, kind, value};
  for (std::vector<kinfo_proc> entries(expected);; entries.resize(entries.size() * 2)) {
    std::size_t size = entries.size() * sizeof(kinfo_proc);
    const int result = ::sysctl(name.data(), name.size(), entries.data(), &size, nullptr, 0);
    if (result != 0 && errno == ENOMEM) continue;
    check(result, "cannot list the processes");
    entries.resize(size / sizeof(kinfo_proc));
    std::vector<ProcessFacts> facts(entries.size());
    std::ranges::transform(entries, facts.begin(), facts_in);
    return facts;
  }
}

}  // namespace

std::vector<ProcessFacts> all_processes() { return list(KERN_PROC_ALL, 0, 1024); }

ProcessFacts facts_of(pid_t process) {
  const std::vector<ProcessFacts> found = list(KERN_PROC_PID, process, 1);
  if (found.empty()) throw SystemError(ESRCH, "cannot look at process " + std::to_string(process));
  return found.front();
}

}  // namespace sbx
