#include "platform/backend/control_groups.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

void set(const std::string& group, const char* file, const std::string& value) {
  const std::string path = child_path(group, file);
  check(::write(open_file(path, O_WRONLY).get(), value.data(), value.size()), "cannot write " + path);
}

std::string get(const std::string& group, const char* file) {
  return std::string(trim(try_read_file(child_path(group, file)).value_or("")));
}

/// The rest of the first line that begins so.
std::string value_after(const std::string& text, const std::string& start) {
  for (const std::string& line : split(text, '\n')) {
    if (line.starts_with(start)) return line.substr(start.size());
  }
  return "";
}

void set_memory(const std::string& group, RunLimits::Limit megabytes) {
  set(group, "memory.max", megabytes ? std::to_string(*megabytes << 20) : "max");
  // Or a run would go on in swap. A kernel that does not count swap lacks the file.
  if (!get(group, "memory.swap.max").empty()) set(group, "memory.swap.max", megabytes ? "0" : "max");
}

void set_processes(const std::string& group, RunLimits::Limit count) {
  set(group, "pids.max", count ? std::to_string(*count) : "max");
}

}  // namespace

std::vector<std::string> Delegation::objections(const RunLimits& limits) const {
  std::vector<std::string> found;
  const auto require = [&](const char* key, const char* controller) {
    if (contains(controllers, controller)) return;
    found.push_back(
        join({"limits.", key, ": the daemon has no control group of its own with the ", controller,
              " controller; remove the key, or on Linux with systemd run: sbxctl service install"},
             ""));
  };
  if (limits.megabytes) require("memoryMegabytes", "memory");
  if (limits.processes) require("processes", "pids");
  return found;
}

Delegation claim_control_group() {
  const std::string place = value_after(get("/proc/self", "cgroup"), "0::");
  const std::string group = tidy_path(control_group_mount + place);
  if (place.empty() || get(group, "cgroup.procs") != std::to_string(::getpid())) return {};
  std::vector<std::string> controllers = split(get(group, "cgroup.controllers"), ' ');
  std::erase_if(controllers, [](const std::string& name) { return name != "memory" && name != "pids"; });
  if (controllers.empty()) return {};
  try {
    const std::string own = child_path(group, "daemon");
    ::mkdir(own.c_str(), 0755);
    set(own, "cgroup.procs", std::to_string(::getpid()));
    set(group, "cgroup.subtree_control", "+" + join(controllers, " +"));
  } catch (const SystemError&) {
    // It was not delegated.
    return {};
  }
  return {group, std::move(controllers)};
}

RunGroup::RunGroup(const Delegation& delegation, const std::string& name, const RunLimits& limits)
    : path_(child_path(delegation.group, name)), limits_(limits) {
  check(::mkdir(path_.c_str(), 0755), "cannot make the control group " + path_);
  try {
    // Runtimes such as Java's size themselves by these files.
    ::chmod(path_.c_str(), 0755);
    if (limits.megabytes) set_memory(path_, limits.megabytes);
    if (limits.processes) set_processes(path_, limits.processes);
  } catch (const SystemError&) {
    ::rmdir(path_.c_str());
    throw;
  }
}

RunGroup::~RunGroup() { ::rmdir(path_.c_str()); }

void RunGroup::loosen(const RunLimits& limits) {
  if (limits.megabytes != limits_.megabytes) set_memory(path_, limits.megabytes);
  if (limits.processes != limits_.processes) set_processes(path_, limits.processes);
  limits_ = limits;
}

std::int64_t RunGroup::take_count(const char* file, const std::string& key, std::int64_t& seen) const {
  const auto count = parse_number<std::int64_t>(value_after(get(path_, file), key + " ")).value_or(seen);
  return count - std::exchange(seen, count);
}

std::vector<Violation> RunGroup::take_violations() {
  std::vector<Violation> found;
  const auto add = [&](std::int64_t count, const char* call, const char* target, const std::string& rule) {
    if (count > 0)
      found.push_back({.kind = Kind::system,
                       .operation = call,
                       .target = target,
                       .rule = rule,
                       .count = count,
                       .evidence = Evidence::policy});
  };
  // `oom_kill` also counts the victims of the whole machine's shortage, and `oom` only this group's own.
  const bool hit_its_own = value_after(get(path_, "memory.events"), "oom ") != "0";
  if (limits_.megabytes && hit_its_own)
    add(take_count("memory.events", "oom_kill", kills_seen_), "mmap", "more memory",
        "limits.memoryMegabytes is " + std::to_string(*limits_.megabytes) +
            ", so the kernel killed a process");
  if (limits_.processes)
    add(take_count("pids.events", "max", refusals_seen_), "fork", "another process or thread",
        "limits.processes is " + std::to_string(*limits_.processes));
  return found;
}

}  // namespace sbx
