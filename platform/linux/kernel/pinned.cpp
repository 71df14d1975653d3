#include "platform/linux/kernel/pinned.hpp"

#include <fcntl.h>
#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx {

std::string Pinned::handle() const { return own_fd_path(fd.get()); }

std::optional<FileStatus> Entry::status() const {
  FileStatus status{};
  if (::fstatat(directory.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) return status;
  if (errno != ENOENT) throw SystemError(errno, "fstatat");
  return std::nullopt;
}

}  // namespace sbx
