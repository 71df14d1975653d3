#include "platform/linux/bubblewrap/host_sockets.hpp"

#include <fcntl.h>
#include <algorithm>
#include <set>
#include "platform/linux/bubblewrap/mount_table.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/linux/procfs.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

/// Real paths.
using Sockets = std::set<std::string>;

/// The connection to Windows, through which WSL starts programs outside. Each new shell adds a socket.
constexpr const char* wsl_sockets = "/run/WSL";

/// As much of it as can be reached is made real.
void take(Sockets& sockets, const std::string& path) {
  for (std::string start = path; start != "/"; start = parent_path(start)) {
    const Fd pinned(::open(start.c_str(), O_PATH | O_CLOEXEC));
    if (const auto real = pinned ? read_link(AT_FDCWD, own_fd_path(pinned.get())) : std::nullopt) {
      sockets.insert(tidy_path(*real + path.substr(start.size())));
      return;
    }
  }
}

/// One in a closed folder counts, since a command may have closed that, and could open it again.
bool take_if_socket(Sockets& sockets, const std::string& path) {
  FileStatus status{};
  const bool may_be = ::stat(path.c_str(), &status) == 0 ? S_ISSOCK(status.st_mode) : errno == EACCES;
  if (may_be) take(sockets, tidy_path(path));
  return may_be;
}

void take_from_folder(Sockets& sockets, const std::string& folder) {
  const auto entries = try_list_directory(AT_FDCWD, folder);
  if (FileStatus status{}; !entries && ::stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
                           status.st_uid == ::geteuid())
    take(sockets, folder);
  for (const DirectoryEntry& entry : entries.value_or(std::vector<DirectoryEntry>())) {
    if (entry.type == DirectoryEntry::Type::other) take_if_socket(sockets, child_path(folder, entry.name));
  }
}

/// A relative name is most likely from where its process still is.
void take_relative(Sockets& sockets, const std::vector<std::string>& names) {
  std::set<std::string> directories;
  for (const DirectoryEntry& entry : list_directory(AT_FDCWD, "/proc")) {
    const auto id = parse_number<pid_t>(entry.name);
    if (const auto directory = id ? read_link(AT_FDCWD, proc_path(*id, "cwd")) : std::nullopt)
      directories.insert(*directory);
  }
  for (const std::string& directory : directories) {
    for (const std::string& name : names) take_if_socket(sockets, child_path(directory, name));
  }
}

std::string read_table(const char* path) { return read_all(open_file(path, O_RDONLY).get()); }

Sockets find_host_sockets() {
  Sockets sockets;
  std::vector<std::string> relative;
  // The table has only this network namespace's. A container or WSL gets others in these, or by a mount.
  std::set<std::string> folders{"/run",
                                "/run/user/" + std::to_string(::geteuid()),
                                "/tmp/.X11-unix",
                                "/mnt/wslg",
                                "/mnt/wslg/.X11-unix",
                                "/mnt/wslg/runtime-dir"};
  for (const std::string& name : bound_socket_names(read_table("/proc/net/unix"))) {
    if (!name.starts_with('/')) {
      relative.push_back(name);
    } else if (!take_if_socket(sockets, name)) {
      // ssh, for one, renames its socket after binding it.
      folders.insert(parent_path(tidy_path(name)));
    }
  }
  if (!relative.empty()) take_relative(sockets, relative);
  for (const std::string& folder : folders) take_from_folder(sockets, folder);
  for (const MountEntry& mount : read_mount_table(read_table("/proc/self/mountinfo"))) {
    if (mount.is_part) take_if_socket(sockets, mount.point);
  }
  return sockets;
}

/// Where the name begins in a line such as `0000: 00000002 00000000 00010000 0001 01 20531 /run/a`.
std::optional<std::string_view> name_in_record(std::string_view line) {
  for (int field = 0; field < 7; ++field) {
    line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
    const std::string_view word = line.substr(0, line.find(' '));
    if (field == 0 ? !word.ends_with(':') : !parse_number<std::uint64_t>(word, 16)) return std::nullopt;
    line.remove_prefix(word.size());
  }
  return line.substr(line.empty() ? 0 : 1);
}

}  // namespace

std::vector<std::string> bound_socket_names(std::string_view table) {
  if (table.ends_with('\n')) table.remove_suffix(1);
  std::vector<std::string> names;
  for (const std::string& line : split(table, '\n')) {
    if (const auto name = name_in_record(line)) {
      names.emplace_back(*name);
    } else if (!names.empty()) {
      names.back().append("\n").append(line);
    }
  }
  std::erase_if(names, [](const std::string& name) { return name.empty() || name.starts_with('@'); });
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

FileRules rules_with_sockets(const Confinement& confinement) {
  std::vector<FileRule> rules = confinement.files.list();
  Sockets sockets = find_host_sockets();
  sockets.insert(wsl_sockets);
  for (const FileRule& rule : confinement.network.sockets.list()) {
    if (rule.rank == Rank::locked) rules.push_back(rule);
    if (!has_wildcard(rule.pattern)) take_if_socket(sockets, unescape_wildcards(rule.pattern));
  }
  for (const std::string& socket : sockets) {
    const bool allowed = confinement.network.decide_socket(socket).allowed;
    // The last layer's denial beats every allowance.
    rules.push_back({escape_wildcards(socket), allowed ? Effect::allow : Effect::deny, Access::read,
                     allowed ? Rank::ordinary : Rank::firm, allowed ? Layer::once : Layer::child,
                     "a socket of the host"});
  }
  return FileRules(std::move(rules));
}

}  // namespace sbx
