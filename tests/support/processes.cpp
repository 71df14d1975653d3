#include "tests/support/processes.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>

#include "platform/posix/files.hpp"
#include "tests/support/patience.hpp"

namespace sbx::test {

bool is_alive(pid_t process) { return parent_of(process) != 0; }

pid_t parent_of(pid_t process) {
  // "id (name) state parent ...", where the name may hold anything.
  const std::string facts = try_read_file("/proc/" + std::to_string(process) + "/stat").value_or("");
  const std::size_t name_end = facts.rfind(')');
  if (name_end == std::string::npos || facts[name_end + 2] == 'Z' || facts[name_end + 2] == 'X') return 0;
  return std::stoi(facts.substr(name_end + 4));
}

std::vector<pid_t> living_children(pid_t parent) {
  std::vector<pid_t> children;
  for (const DirectoryEntry& entry : list_directory(AT_FDCWD, "/proc")) {
    if (entry.name.find_first_not_of("0123456789") != std::string::npos) continue;
    if (const pid_t process = std::stoi(entry.name); parent_of(process) == parent)
      children.push_back(process);
  }
  return children;
}

void end_descendants() {
  static_cast<void>(eventually([] {
    for (const pid_t child : living_children(::getpid())) ::kill(child, SIGKILL);
    pid_t reaped = 1;
    while (reaped > 0) reaped = ::waitpid(-1, nullptr, WNOHANG);
    return reaped < 0;
  }));
}

}  // namespace sbx::test
