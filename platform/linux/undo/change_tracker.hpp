#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <unordered_map>
#include "platform/linux/undo/undo_folder.hpp"

namespace sbx {

/// One entry as it is now.
struct Sighting {
  FileStatus status;
  /// A file system soon gives an inode's number to the next file, so the time of birth is part of this.
  std::array<std::uint64_t, 3> identity;
};

/// Follows no link at the name. Nothing if it is not there; throws a SystemError if that cannot be told.
std::optional<Sighting> sight(int directory, const std::string& name);

/// What one run has done to which paths and files, written down in its vault. It is not safe for threads.
class ChangeTracker {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr std::size_t max_paths = 250'000;
  static constexpr std::int64_t max_journal_bytes = std::int64_t{256} << 20;

  /// A file, a link or a directory, under whichever names.
  struct Object {
    FileState original;                ///< Its `object` is 0 if the run made it.
    bool is_settled = false;           ///< Its content is kept, or lost, or needs no keeping.
    std::vector<std::string> names{};  ///< Only for a file with several.
  };

  explicit ChangeTracker(UndoOrder order) : folder_(std::move(order)) {}

  /// Null if it has not been met.
  Object* known(const Sighting& seen);
  /// Notes that this stands at the path, and that one of the two is about to change.
  Object& note(const std::string& path, const Sighting& seen, int directory, const std::string& name);
  /// Notes that something has appeared where nothing was.
  void note_arrival(const std::string& path);
  void note_departure(const std::string& path);
  void add_new(const Sighting& seen);
  /// It has lost a name. If that was its last, its number may go to another file.
  void note_unlinked(const Sighting& seen);
  /// A change of the object shows under all its names.
  void touch_names(const Object& object);

  /// Keeps a file's content by a copy, or else notes it as lost. With no name, `directory` is the file.
  void keep(Object& object, int directory, const std::string& name);
  /// See `UndoFolder::take`.
  bool take(Object& object, int directory, const std::string& name, const Sighting& seen);

  /// Writes what was noted since the last call. It comes before the change.
  void commit();
  /// Writes down what now stands at the paths that were last touched before that time. A file that is open
  /// for writing is looked at again later; any other change from now on is someone else's.
  void settle(Clock::time_point until, bool has_writers);
  [[nodiscard]] bool has_unsettled() const { return !unsettled_.empty(); }
  [[nodiscard]] bool has_open_files() const { return !being_written_.empty(); }

  /// Notes why the run is only partly undoable.
  void gap(const std::string& reason);
  /// The same, where nothing more can be noted.
  void stop(const std::string& reason);
  [[nodiscard]] bool has_stopped() const { return stopped_; }
  [[nodiscard]] Undoable reach() const;
  void unlock() const { folder_.unlock(); }

 private:
  struct Noted {
    bool was_absent = false;
    bool is_gone = false;
    bool is_queued = false;
    bool is_written = false;  ///< When it was last looked at.
    bool is_shared = false;   ///< Someone else has changed it between two of the run's changes.
    Clock::time_point touched{};
    std::optional<FileState> told{};
  };
  using Paths = std::unordered_map<std::string, Noted>;

  Noted& touch(const std::string& path, const FileState& before);
  /// Returns whether it must be looked at again.
  bool look_at(Paths::value_type& entry, bool has_writers);

  UndoFolder folder_;
  Paths paths_;
  std::map<std::array<std::uint64_t, 3>, Object> objects_;
  std::deque<Paths::value_type*> unsettled_;
  std::vector<std::string> being_written_;
  std::string lines_;
  std::int64_t journal_bytes_ = 0;
  std::int64_t last_object_ = 0;
  int gaps_ = 0;
  bool stopped_ = false;
};

}  // namespace sbx
