#pragma once

#include "platform/linux/undo/sighting.hpp"
#include "platform/posix/fd.hpp"
#include "platform/posix/files.hpp"
#include "platform/supervision/supervision.hpp"
#include "platform/undo/undo_content.hpp"

namespace sbx {

/// One attempt's folder in the undo store, within its limits. The folder is made by the first record.
/// Only `append` and `copy` throw, a SystemError; the others say what they could not do.
class UndoFolder {
 public:
  explicit UndoFolder(UndoOrder order) : order_(std::move(order)) {}

  void append(std::string_view lines);
  /// Keeps the file itself. Returns whether it did.
  bool take(int directory, const std::string& name, const FileStatus& status, std::int64_t object,
            Adding how);
  /// Keeps so many bytes from the start. Without `may_be_slow`, no more than 256 MiB are copied.
  void copy(int file, std::int64_t length, std::int64_t object, bool may_be_slow);
  /// Throws a SystemError unless it has that content.
  [[nodiscard]] Fd content(std::int64_t object) const {
    return open_to_keep(files_.folder.get(), content_name(object));
  }
  void drop(std::int64_t object) const;
  /// Lets an undo begin.
  void unlock() const;
  /// For a run that has changed nothing.
  void discard();
  [[nodiscard]] bool is_open() const { return static_cast<bool>(files_.journal); }

 private:
  /// Throws unless so many more bytes fit on the disk.
  void require_room(std::int64_t bytes);

  UndoOrder order_;
  NewJournal files_;
  std::int64_t used_ = 0;
  std::int64_t copied_ = 0;
  std::int64_t known_room_ = 0;  ///< Until the disk is asked again.
};

}  // namespace sbx
