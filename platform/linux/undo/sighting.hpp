#pragma once

#include <fcntl.h>

#include "platform/posix/fd.hpp"
#include "platform/posix/files.hpp"
#include "policy/files/file_rule.hpp"

namespace sbx {

/// A file system soon gives an inode's number to the next file, so the time of birth is part of this.
using FileId = std::array<std::uint64_t, 3>;

/// One entry as it is now.
struct Sighting {
  FileStatus status;
  FileId identity;
};

/// Follows no link at the name, and with none looks at `directory` itself. Nothing if it is not there; throws
/// a SystemError if that cannot be told.
std::optional<Sighting> sight(int directory, const std::string& name);

/// Opens a regular file for reading, whatever its mode. With no name, `directory` is the file.
Fd open_to_keep(int directory, const std::string& name);

enum class Use : std::uint8_t { none, some, unknown };
/// Whether any process has the file open, or open for writing.
Use use_of(int directory, const std::string& name, Access access);
inline bool may_be_written(const std::string& path) {
  return use_of(AT_FDCWD, path, Access::write) != Use::none;
}
/// Whether a process of this run has the file open or mapped.
bool is_used_in_run(const FileStatus& file);

}  // namespace sbx
