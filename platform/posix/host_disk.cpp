#include "platform/posix/host_disk.hpp"

#include <fcntl.h>

#include "platform/posix/files.hpp"
#include "platform/posix/shortage.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

class HostDisk final : public Disk {
 public:
  [[nodiscard]] bool exists(const std::string& path) const override {
    FileStatus status{};
    return ::lstat(path.c_str(), &status) == 0;
  }

  [[nodiscard]] bool is_directory(const std::string& path) const override {
    FileStatus status{};
    return ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
  }

  [[nodiscard]] bool is_closed(const std::string& path) const override {
    FileStatus status{};
    if (::lstat(child_path(path, ".").c_str(), &status) == 0 || errno != EACCES) return false;
    std::string folder = path;
    while (::lstat(folder.c_str(), &status) != 0 && folder != "/") folder = parent_path(folder);
    return status.st_uid == ::geteuid();
  }

  [[nodiscard]] std::optional<std::string> link_target(const std::string& path) const override {
    auto target = read_link(AT_FDCWD, path);
    if (target || errno != EACCES) return target;
    // A command could lock a directory of ours to hide a link from the next session, and unlock it there.
    const std::string parent = parent_path(path);
    FileStatus status{};
    if (::stat(parent.c_str(), &status) == 0 && status.st_uid == ::geteuid()) {
      throw PolicyError("cannot look into " + printable(parent) + ", where a rule leads; run: chmod u+x " +
                        shell_word(parent));
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> read(const std::string& path, std::size_t limit) const override {
    const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
    const int error = errno;
    if (!file && is_shortage(error)) throw SystemError(error, "cannot read " + path);
    if (!file && (error == ENOENT || error == ENOTDIR) && !exists(path)) return std::nullopt;
    if (!file) throw PolicyError(printable(SystemError(error, "cannot read " + path).what()));
    if (!S_ISREG(status_of(file.get()).st_mode))
      throw PolicyError(printable(path) + " is not a regular file");
    try {
      return read_all(file.get(), limit);
    } catch (const SystemError& failure) {
      if (is_shortage(failure)) throw;
      throw PolicyError(printable(SystemError(failure.error(), "cannot read " + path).what()));
    }
  }

  [[nodiscard]] std::vector<std::string> subdirectories(const std::string& path,
                                                        std::size_t limit) const override {
    return entries(path, limit, DirectoryEntry::Type::directory);
  }

  [[nodiscard]] std::vector<std::string> links(const std::string& path, std::size_t limit) const override {
    return entries(path, limit, DirectoryEntry::Type::link);
  }

 private:
  static std::vector<std::string> entries(const std::string& path, std::size_t limit,
                                          DirectoryEntry::Type type) {
    std::vector<std::string> names;
    for (DirectoryEntry& entry : list_directory(AT_FDCWD, path, limit)) {
      if (entry.type == type) names.push_back(std::move(entry.name));
    }
    return names;
  }
};

}  // namespace

const Disk& host_disk() {
  static const HostDisk disk;
  return disk;
}

std::string real_path(const std::string& absolute_path) {
  return follow_links(host_disk(), absolute_path).target;
}

}  // namespace sbx
