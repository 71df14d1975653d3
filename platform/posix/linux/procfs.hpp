#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What /proc says about processes.
namespace sbx {

struct ProcessFacts {
  pid_t id;
  bool zombie;
  pid_t parent;
  pid_t group;
  dev_t terminal;
  std::uint64_t start_time;
  int exit_status;  ///< As `wait` gives it, once the process has begun to end.
};

/// Nothing if there is no such process or thread.
std::optional<ProcessFacts> process_facts(pid_t id);
std::vector<ProcessFacts> all_processes();

std::string proc_path(pid_t id, std::string_view entry);
/// The path through which this process reaches one of its own descriptors.
std::string own_fd_path(int fd);
/// The folder of those paths, held open. A process that has called this must not use it after a fork.
int own_descriptors();
bool is_procfs(int fd);
/// The number after `name` and a colon, in a text such as /proc/PID/status.
std::optional<std::uint64_t> proc_field(std::string_view text, std::string_view name, int base = 10);

/// A path at or below /proc/PID or /proc/PID/task/TID.
struct ProcessEntry {
  pid_t id;
  std::string_view entry;  ///< As in `fd/3`; empty for the directory itself.
};
std::optional<ProcessEntry> process_entry(std::string_view real_path);

}  // namespace sbx
