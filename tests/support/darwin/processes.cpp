#include "tests/support/processes.hpp"

#include <libproc.h>
#include <sys/proc.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <string>

#include "policy/path.hpp"

namespace sbx::test {
namespace {

bool runs_staged_program(pid_t process) {
  std::array<char, PROC_PIDPATHINFO_MAXSIZE> path{};
  // Only a process that has entered the stage works in it.
  std::array<char, PATH_MAX> here{};
  return ::proc_pidpath(process, path.data(), path.size()) > 0 &&
         ::getcwd(here.data(), here.size()) != nullptr &&
         is_within(path.data(), std::string(here.data()) + "/bin") &&
         std::string_view(here.data()).find("/sbx-test-") != std::string_view::npos;
}

}  // namespace

pid_t parent_of(pid_t process) {
  proc_bsdshortinfo facts{};
  if (::proc_pidinfo(process, PROC_PIDT_SHORTBSDINFO, 0, &facts, sizeof facts) <= 0) return 0;
  if (facts.pbsi_status == SZOMB) return 0;
  // launchd adopts every orphan. A detached daemon is known by its program, which is the stage's copy.
  return facts.pbsi_ppid == 1 && runs_staged_program(process) ? ::getpid()
                                                              : static_cast<pid_t>(facts.pbsi_ppid);
}

std::vector<pid_t> living_children(pid_t parent) {
  constexpr std::size_t most_processes = 100'000;
  std::vector<pid_t> all(most_processes);
  const int count = ::proc_listallpids(all.data(), static_cast<int>(all.size() * sizeof(pid_t)));
  all.resize(count < 0 ? 0 : static_cast<std::size_t>(count));
  std::erase_if(all, [&](pid_t process) { return parent_of(process) != parent; });
  return all;
}

}  // namespace sbx::test
