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
  bool is_in_cache = false;
  bool is_shared = false;  ///< Another program changed it while the run was at it.
};

/// One folder of the undo store: that of an attempt, an undo or a redo.
class Journal {
 public:
  /// Throws if it is not there, or from a newer release.
  explicit Journal(std::string folder);

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] const journal::Header& header() const { return header_; }
  /// Whether its run still has a process, or another undo is at work on it. If not, it is ours from now on.
  [[nodiscard]] bool is_in_use() const { return in_use_; }
  /// By path, so that a directory comes before what it holds. It has paths that did not change, too.
  [[nodiscard]] const std::map<std::string, Change>& paths() const { return paths_; }
  /// Why the run is only partly undoable.
  [[nodiscard]] const std::vector<std::string>& gaps() const { return gaps_; }
  [[nodiscard]] std::int64_t last_object() const { return last_object_; }

  [[nodiscard]] bool is_lost(std::int64_t object) const { return lost_.contains(object); }
  [[nodiscard]] bool has_content(std::int64_t object) const { return kept_.contains(object); }
  /// If the object's earlier content is the start of the file itself, its `tail_digest`.
  [[nodiscard]] std::optional<std::uint64_t> appended(std::int64_t object) const;
  /// Whether the run has written or removed the file.
  [[nodiscard]] bool is_rewritten(std::int64_t object) const {
    return has_content(object) || is_lost(object) || appended(object);
  }
  [[nodiscard]] bool may_differ(const Change& change) const;
  [[nodiscard]] std::string content_path(std::int64_t object) const;
  /// It may be longer than the file was. Throws a SystemError unless it has that content.
  [[nodiscard]] Fd content(std::int64_t object) const;
  /// The paths to which the run has moved or linked a file, or moved a tree.
  [[nodiscard]] std::vector<std::string> holders(std::int64_t object) const;
  /// Those at which it stood before the run.
  [[nodiscard]] std::vector<std::string> homes(std::int64_t object) const;

  /// A mark that cannot be written costs only a later undo's knowledge of it.
  void mark(const std::string& path, UndoStep step);

 private:
  void take(journal::Record record);
  void index_objects();

  std::string folder_;
  Fd file_;
  bool in_use_ = false;
  journal::Header header_;
  std::map<std::string, Change> paths_;
  std::multimap<std::int64_t, std::string> holders_;
  std::multimap<std::int64_t, std::string> homes_;
  std::map<std::int64_t, journal::Content> fates_;
  std::set<std::int64_t> kept_;
  std::set<std::int64_t> lost_;
  std::vector<std::string> gaps_;
  std::int64_t last_object_ = 0;
  bool ends_torn_ = false;
};

}  // namespace sbx
