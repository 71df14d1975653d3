#include "tests/bench/cost.hpp"

#include <fcntl.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <sstream>

#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx::bench {

double megabytes(pid_t process, const std::string& field) {
  const std::string status = try_read_file("/proc/" + std::to_string(process) + "/status").value_or("");
  const std::size_t at = status.find("\n" + field + ":");
  if (at == std::string::npos) throw std::runtime_error("process " + std::to_string(process) + " has gone");
  return std::stod(status.substr(at + field.size() + 2)) * 1024 / 1e6;
}

Cost cost_of(pid_t daemon) {
  const std::string folder = "/proc/" + std::to_string(daemon);
  std::vector<pid_t> processes{daemon};
  for (const auto& thread : std::filesystem::directory_iterator(folder + "/task")) {
    std::istringstream children(try_read_file(thread.path() / "children").value_or(""));
    for (pid_t child = 0; children >> child;) processes.push_back(child);
  }
  Cost cost{.megabytes = megabytes(daemon, "RssFile")};
  double shared = 0;
  for (const pid_t process : processes) {
    cost.megabytes += megabytes(process, "RssAnon") + megabytes(process, "RssShmem");
    if (process != daemon) shared = std::max(shared, megabytes(process, "RssFile"));
    clockid_t clock{};
    timespec used{};
    if (::clock_getcpuclockid(process, &clock) != 0 || ::clock_gettime(clock, &used) != 0)
      throw std::runtime_error("cannot read the CPU time of process " + std::to_string(process));
    cost.milliseconds += (static_cast<double>(used.tv_sec) * 1e3) + (static_cast<double>(used.tv_nsec) / 1e6);
  }
  cost.megabytes += shared;
  return cost;
}

int open_descriptors(pid_t process) {
  const std::string folder = "/proc/" + std::to_string(process) + "/fd";
  if (const auto entries = try_list_directory(AT_FDCWD, folder)) return static_cast<int>(entries->size());
  // The daemon may let nobody list them. Since Linux 6.2, the folder's size is their number.
  FileStatus status{};
  check(::stat(folder.c_str(), &status), "stat");
  if (status.st_size == 0) throw std::runtime_error("counting the daemon's descriptors needs Linux 6.2");
  return static_cast<int>(status.st_size);
}

}  // namespace sbx::bench
