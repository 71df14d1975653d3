#pragma once

#include <vector>
#include "platform/posix/fd.hpp"
#include "platform/undo/undo_journal.hpp"

namespace sbx {

/// One path in a tree that a hostile command has shaped. No link is followed, on the way or at the name.
/// Calls that fail throw a SystemError.
class NoFollowPath {
 public:
  explicit NoFollowPath(const std::string& path);

  /// Absent also if its directory is missing, or has become a link.
  [[nodiscard]] FileState state() const;
  /// The regular file that is there, whatever its mode.
  [[nodiscard]] Fd open(int access) const;

  /// What the directory that is there holds; nothing if it is closed.
  [[nodiscard]] std::vector<std::string> names() const;

  /// A directory must be empty.
  void remove() const;
  void set_mode(unsigned mode) const;
  /// Gives the file that is there this mode, owner and time.
  void set_attributes(const FileState& state) const;
  /// Puts it in place of what is there, in one step. A directory is made open to its owner, and only where
  /// nothing is. `content` is for a file.
  void put(const FileState& state, int content) const;
  /// The same, as one more name of a file.
  void put_link_to(const NoFollowPath& file) const;
  /// Renames what is there, in place of any file.
  void move_to(const NoFollowPath& other) const;
  /// Gives the file a second name, in a folder of the undo store. Returns whether it could.
  [[nodiscard]] bool link_as_content(int folder, std::int64_t object) const;

 private:
  [[nodiscard]] int directory() const;
  template <typename Make>
  void replace(Make make) const;

  Fd directory_;
  int error_;
  std::string name_;
};

}  // namespace sbx
