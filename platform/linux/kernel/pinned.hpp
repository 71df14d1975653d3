#pragma once

#include "platform/posix/fd.hpp"
#include "platform/posix/files.hpp"

namespace sbx {

/// An existing file, held so that no rename or link can change which one is meant.
struct Pinned {
  Fd fd;  ///< O_PATH
  FileStatus status;
  std::string path;  ///< Its real path; empty for a pipe, a socket or a file in memory.

  /// Reaches this very file, without following it if it is a link.
  [[nodiscard]] std::string handle() const;
};

/// A name in a pinned directory. The name need not exist.
struct Entry {
  Fd directory;
  std::string name;
  bool trailing_slash;
  std::string path;

  /// `.`, `..` or the root, which no call can create, remove or rename.
  [[nodiscard]] bool is_fixed() const { return name == "." || name == ".." || name == "/"; }
  /// The name as the kernel should see it.
  [[nodiscard]] std::string spelt() const { return trailing_slash ? name + "/" : name; }
  /// Nothing if the entry does not exist.
  [[nodiscard]] std::optional<FileStatus> status() const;
};

}  // namespace sbx
