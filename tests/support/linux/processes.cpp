#include "tests/support/processes.hpp"

#include <fcntl.h>

#include "platform/posix/files.hpp"
#include "policy/text.hpp"

namespace sbx::test {

pid_t parent_of(pid_t process) {
  // "id (name) state parent ...", where the name may hold anything.
  const std::string facts = try_read_file("/proc/" + std::to_string(process) + "/stat").value_or("");
  const std::size_t name_end = facts.rfind(')');
  if (name_end == std::string::npos) return 0;
  const std::vector<std::string> fields = split(facts.substr(name_end + 2), ' ');
  // The state is the first thread's. Another that is still ending keeps the descriptors open.
  const int threads = std::stoi(fields.at(17));
  if ((fields[0] == "Z" || fields[0] == "X") && threads <= 1) return 0;
  return std::stoi(fields[1]);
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

}  // namespace sbx::test
