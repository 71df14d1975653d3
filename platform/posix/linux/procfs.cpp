#include "platform/posix/linux/procfs.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "platform/posix/files.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {
std::string proc_path(pid_t id, std::string_view entry) {
  return child_path("/proc/" + std::to_string(id), entry);
}

std::string own_fd_path(int fd) { return "/proc/self/fd/" + std::to_string(fd); }

int own_descriptors() {
  // Never closed, since the gate's threads run to the end.
  static const int folder = open_file("/proc/self/fd", O_PATH).release();
  return folder;
}

bool is_procfs(int fd) {
  struct statfs facts{};
  return ::fstatfs(fd, &facts) == 0 && facts.f_type == PROC_SUPER_MAGIC;
}

std::optional<ProcessFacts> process_facts(pid_t id) {
  const std::string text = try_read_file(proc_path(id, "stat")).value_or("");
  // The program's name may hold anything, so the fields are counted from the last bracket.
  const std::size_t name_end = text.rfind(") ");
  if (name_end == std::string::npos) return std::nullopt;
  const std::vector<std::string> fields = split(std::string_view(text).substr(name_end + 2), ' ');
  if (fields.size() < 20) return std::nullopt;
  const auto field = [&](std::size_t index) { return parse_number<long>(fields[index]).value_or(0); };
  // A process whose first thread has ended looks like a zombie while its other threads run.
  return ProcessFacts{
      .id = id,
      .zombie = fields[0] == "Z" && field(17) <= 1,
      .parent = static_cast<pid_t>(field(1)),
      .group = static_cast<pid_t>(field(2)),
      .terminal = static_cast<dev_t>(field(4)),
      .start_time = static_cast<std::uint64_t>(field(19)),
      .exit_status = fields.size() > 49 ? parse_number<int>(trim(fields[49])).value_or(0) : 0};
}

std::vector<ProcessFacts> all_processes() {
  std::vector<ProcessFacts> processes;
  for (const DirectoryEntry& entry : list_directory(AT_FDCWD, "/proc")) {
    const auto id = parse_number<pid_t>(entry.name);
    if (const auto facts = id ? process_facts(*id) : std::nullopt) processes.push_back(*facts);
  }
  return processes;
}

std::optional<std::uint64_t> proc_field(std::string_view text, std::string_view name, int base) {
  const std::string label = "\n" + std::string(name) + ":";
  const std::size_t at = text.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  text.remove_prefix(at + label.size());
  return parse_number<std::uint64_t>(trim(text.substr(0, text.find('\n'))), base);
}

std::optional<ProcessEntry> process_entry(std::string_view real_path) {
  if (!real_path.starts_with("/proc/")) return std::nullopt;
  take_component(real_path);
  auto id = parse_number<pid_t>(take_component(real_path));
  if (id && real_path.starts_with("/task/")) {
    take_component(real_path);
    id = parse_number<pid_t>(take_component(real_path));
  }
  if (!id) return std::nullopt;
  return ProcessEntry{*id, real_path.substr(real_path.empty() ? 0 : 1)};
}

}  // namespace sbx
