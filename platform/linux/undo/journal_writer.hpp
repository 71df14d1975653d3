#pragma once

#include "platform/linux/undo/undo_folder.hpp"

namespace sbx {

/// Collects a run's records, and writes them before the change that they precede.
class JournalWriter {
 public:
  static constexpr std::int64_t max_bytes = std::int64_t{256} << 20;

  explicit JournalWriter(UndoOrder order) : folder(std::move(order)) {}

  void add(const journal::Record& record) { lines_ += journal::line_of(record); }
  /// Notes why the run is only partly undoable.
  void gap(const std::string& reason) {
    constexpr int most_told = 3;
    if (++gaps_ <= most_told) add(journal::Gap{reason});
  }
  /// The same, where nothing more can be noted.
  void last_gap(const std::string& reason) {
    ++gaps_;
    // After a line that was torn, this begins a new one.
    lines_ += "\n" + journal::line_of(journal::Gap{reason});
  }
  void commit() {
    if (lines_.empty()) return;
    bytes_ += std::ssize(lines_);
    folder.append(std::exchange(lines_, {}));
  }
  [[nodiscard]] bool has_gaps() const { return gaps_ != 0; }
  [[nodiscard]] bool is_full() const { return bytes_ >= max_bytes; }

  UndoFolder folder;

 private:
  std::string lines_;
  std::int64_t bytes_ = 0;
  int gaps_ = 0;
};

}  // namespace sbx
