#pragma once

#include <map>
#include <set>
#include <vector>
#include "platform/posix/fd.hpp"
#include "platform/undo/undo_journal.hpp"

namespace sbx {

/// What a run has done to one path.
struct Change {
  FileState before;
  std::optional<FileState> after{};  ///< Nothing if the run's warden has not come to write it down.
  UndoStep step = UndoStep::none;
};

/// One attempt's folder in the undo store.
class Journal {
 public:
  /// Throws if it is not there, or from a newer release.
  explicit Journal(std::string folder);

  [[nodiscard]] const journal::Header& header() const { return header_; }
  /// Whether its run still has a process, or another undo is at work on it. If not, it is ours from now on.
  [[nodiscard]] bool is_in_use() const { return in_use_; }
  /// By path, so that a directory comes before what it holds. It has paths that did not change, too.
  [[nodiscard]] const std::map<std::string, Change>& paths() const { return paths_; }
  /// Why the run is only partly undoable.
  [[nodiscard]] const std::vector<std::string>& gaps() const { return gaps_; }

  [[nodiscard]] bool is_lost(std::int64_t object) const { return lost_.contains(object); }
  [[nodiscard]] bool has_content(std::int64_t object) const { return kept_.contains(object); }
  /// Throws a SystemError unless it has that content.
  [[nodiscard]] Fd content(std::int64_t object) const;
  /// The paths to which the run has moved or linked a file.
  [[nodiscard]] std::vector<std::string> holders(std::int64_t object) const;
  /// Those at which it stood before the run.
  [[nodiscard]] std::vector<std::string> homes(std::int64_t object) const;

  /// Keeps a copy of a file that the run only moved.
  void add_content(std::int64_t object, int file);
  /// A mark that cannot be written costs only a later undo's knowledge of it.
  void mark(const std::string& path, UndoStep step);

 private:
  void take(journal::Record record);

  std::string folder_;
  Fd file_;
  bool in_use_ = false;
  journal::Header header_;
  std::map<std::string, Change> paths_;
  std::multimap<std::int64_t, std::string> holders_;
  std::multimap<std::int64_t, std::string> homes_;
  std::set<std::int64_t> kept_;
  std::set<std::int64_t> lost_;
  std::vector<std::string> gaps_;
  bool ends_torn_ = false;
};

}  // namespace sbx
