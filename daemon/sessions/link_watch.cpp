#include "daemon/sessions/link_watch.hpp"

#include <fcntl.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/native.hpp"
#include "policy/path.hpp"

namespace sbx {
namespace {

constexpr std::string_view missing_stamp = "missing";

/// Empty if the folder has changed so lately that another change might leave the same time.
std::string folder_stamp(const std::string& path) {
  FileStatus status{};
  if (::lstat(path.c_str(), &status) != 0) return errno == ENOENT ? std::string(missing_stamp) : "";
  const timespec changed = changed_at(status);
  if (std::time(nullptr) - changed.tv_sec < 2) return "";
  return std::to_string(status.st_ino) + " " + std::to_string(changed.tv_sec) + "." +
         std::to_string(changed.tv_nsec);
}

}  // namespace

const std::optional<std::string>& LinkWatch::target_of(const std::string& path) {
  auto& links = folders_[parent_path(path)].links;
  const auto known = links.find(path);
  return known != links.end() ? known->second
                              : links.emplace(path, host_disk().link_target(path)).first->second;
}

bool LinkWatch::has_changed() const {
  std::set<std::string_view> unchanged;
  for (const auto& [path, folder] : folders_) {
    // Most rules name what is not there, and it cannot have appeared in a folder that is as it was.
    const bool stays_missing = folder.stamp == missing_stamp && unchanged.contains(parent_path(path));
    std::string stamp = stays_missing ? folder.stamp : folder_stamp(path);
    if (!stamp.empty() && stamp == folder.stamp) {
      unchanged.insert(path);
      continue;
    }
    const bool is_missing = stamp == missing_stamp;
    if (std::ranges::any_of(folder.links, [&](const auto& link) {
          return (is_missing ? std::nullopt : read_link(AT_FDCWD, link.first)) != link.second;
        }))
      return true;
    folder.stamp = std::move(stamp);
  }
  return false;
}

bool WatchedDisk::exists(const std::string& path) const { return host_disk().exists(path); }
bool WatchedDisk::is_directory(const std::string& path) const { return host_disk().is_directory(path); }

std::optional<std::string> WatchedDisk::read(const std::string& path, std::size_t limit) const {
  return host_disk().read(path, limit);
}

std::vector<std::string> WatchedDisk::subdirectories(const std::string& path, std::size_t limit) const {
  return host_disk().subdirectories(path, limit);
}

std::vector<std::string> WatchedDisk::links(const std::string& path, std::size_t limit) const {
  return host_disk().links(path, limit);
}

}  // namespace sbx
