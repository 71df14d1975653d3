#pragma once

#include "platform/posix/files.hpp"
#include "platform/supervision/supervision.hpp"

namespace sbx {

/// One attempt's folder in the undo store, within its limits. The folder is made by the first record.
/// Only `append` and `copy` throw, a SystemError; the others say what they could not do.
class UndoFolder {
 public:
  /// A larger file is kept only if it can be moved here, or its blocks shared.
  static constexpr std::int64_t largest_copy = std::int64_t{256} << 20;

  explicit UndoFolder(UndoOrder order) : order_(std::move(order)) {}

  void append(std::string_view lines);
  /// Moves the file here, if no one can tell that from its removal. Returns whether it did.
  bool take(int directory, const std::string& name, const FileStatus& status, std::int64_t object);
  void copy(int file, std::int64_t object);
  /// Lets an undo begin.
  void unlock() const;

  [[nodiscard]] bool is_open() const { return static_cast<bool>(journal_); }

 private:
  void open();
  /// Null if so many more bytes fit, and else why they do not.
  const char* lack_of_room(std::int64_t bytes);

  UndoOrder order_;
  Fd folder_;
  Fd journal_;
  std::int64_t used_ = 0;
  std::int64_t known_room_ = 0;  ///< Until the disk is asked again.
};

/// Whether some process may have the file open for writing.
bool may_be_written(const std::string& path);

}  // namespace sbx
