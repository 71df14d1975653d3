#include "platform/linux/undo/sighting.hpp"

#include <sys/sysmacros.h>
#include <algorithm>

#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/tree/process_tree.hpp"
#include "policy/path.hpp"

namespace sbx {

std::optional<Sighting> sight(int directory, const std::string& name) {
  struct statx facts{};
  if (::statx(directory, name.c_str(), AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME,
              &facts) != 0) {
    if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP) return std::nullopt;
    throw SystemError(errno, "cannot look at " + name);
  }
  FileStatus status{};
  status.st_dev = makedev(facts.stx_dev_major, facts.stx_dev_minor);
  status.st_ino = facts.stx_ino;
  status.st_mode = facts.stx_mode;
  status.st_nlink = facts.stx_nlink;
  status.st_uid = facts.stx_uid;
  status.st_gid = facts.stx_gid;
  status.st_size = static_cast<off_t>(facts.stx_size);
  status.st_blocks = static_cast<blkcnt_t>(facts.stx_blocks);
  status.st_mtim = {facts.stx_mtime.tv_sec, facts.stx_mtime.tv_nsec};
  status.st_ctim = {facts.stx_ctime.tv_sec, facts.stx_ctime.tv_nsec};
  // Where a file system copies a file up at its first change, that is a birth too, and the number stays.
  const bool has_birth = (facts.stx_mask & STATX_BTIME) != 0 && facts.stx_dev_major != 0;
  const std::uint64_t born =
      (static_cast<std::uint64_t>(facts.stx_btime.tv_sec) << 30U) + facts.stx_btime.tv_nsec;
  return Sighting{status, {status.st_dev, status.st_ino, has_birth ? born : 0}};
}

Fd open_to_keep(int directory, const std::string& name) {
  constexpr int flags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
  const Fd place =
      name.empty()
          ? duplicate(directory)
          : Fd(check(::openat(directory, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC), "cannot read it"));
  const std::string handle = own_fd_path(place.get());
  if (Fd file{::open(handle.c_str(), flags | O_NOATIME)}) return file;
  if (Fd file{::open(handle.c_str(), flags)}) return file;
  // Its owner can read it whatever its mode. A set-group-ID bit might not come back.
  const mode_t mode = status_of(place.get()).st_mode;
  if (!S_ISREG(mode) || (mode & S_ISGID) != 0 || ::chmod(handle.c_str(), mode | S_IRUSR) != 0)
    throw SystemError(EACCES, "cannot read it");
  Fd file(::open(handle.c_str(), flags));
  ::chmod(handle.c_str(), mode);
  if (!file) throw SystemError(EACCES, "cannot read it");
  return file;
}

Use use_of(int directory, const std::string& name, Access access) {
  // The kernel gives a lease only if nobody else has the file open in that way. It ends with the descriptor.
  const Fd file(::openat(directory, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!file) return Use::unknown;
  if (::fcntl(file.get(), F_SETLEASE, access == Access::read ? F_WRLCK : F_RDLCK) == 0) return Use::none;
  return errno == EAGAIN ? Use::some : Use::unknown;
}

bool is_used_in_run(const FileStatus& file) {
  return std::ranges::any_of(descendants(), [&](pid_t process) {
    const std::string folder = proc_path(process, "fd");
    const auto is_it = [&](const DirectoryEntry& entry) {
      FileStatus status{};
      return ::stat(child_path(folder, entry.name).c_str(), &status) == 0 && same_file(status, file);
    };
    const std::string maps = try_read_file(proc_path(process, "maps")).value_or("");
    return std::ranges::any_of(list_directory(AT_FDCWD, folder), is_it) ||
           maps.find(" " + std::to_string(file.st_ino) + " ") != std::string::npos;
  });
}

}  // namespace sbx
