#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "platform/linux/kernel/file_marks.hpp"
#include "platform/linux/undo/journal_writer.hpp"
#include "platform/linux/undo/sighting.hpp"
#include "platform/undo/undo_journal.hpp"

namespace sbx {

/// What one run has done to which paths and files. It is not safe for threads.
class ChangeTracker {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::size_t max_paths = 250'000;

  /// A file, a link or a directory, under whichever names.
  struct Object {
    FileState original;                ///< Its `object` is 0 if the run made it.
    std::vector<std::string> names{};  ///< Only for a file with several.
    std::string home{};                ///< Where a directory was found.
    std::string holder{};              ///< Where that is now, while it is a tree; see `carry`.
    bool is_written = false;           ///< Then the wardens' marks say that this one wrote it last.
    bool is_shared = false;            ///< Another program has written it meanwhile.
  };
  /// Says whether a path is in a cache.
  using CacheTest = std::function<bool(const std::string&)>;

  ChangeTracker(JournalWriter& journal, FileMarks& marks, CacheTest is_in_cache)
      : journal_(journal), marks_(marks), is_in_cache_(std::move(is_in_cache)) {}

  /// Null if it has not been met.
  Object* known(const Sighting& seen);
  [[nodiscard]] bool has_noted(const std::string& path) const { return paths_.contains(path); }
  [[nodiscard]] bool is_full() const { return paths_.size() > max_paths; }

  /// Notes that this stands at the path, and that one of the two is about to change.
  Object& note(const std::string& path, const Sighting& seen, int directory, const std::string& name);
  /// Notes that something has appeared where nothing was.
  void note_arrival(const std::string& path) { touch(path, {}); }
  void note_departure(const std::string& path) { paths_.at(path).is_gone = true; }
  void add_new(const Sighting& seen);
  /// The run is about to open the file for writing.
  void note_writing(Object& object, const Sighting& seen, const std::string& path);
  /// It has lost a name. If that was its last, its number may go to another file.
  void note_unlinked(const Sighting& seen);
  /// A change of the object shows under all its names. Without `is_altered`, only its change time does.
  void touch_names(const Object& object, bool is_altered);
  /// Where the object with this number is now; empty if that is not known.
  std::string path_of(const FileState& original, const std::string& last_known);

  // A directory that is moved is one object, a tree, until something is changed below either of its two
  // paths. Only then are its entries noted, as moved one by one.

  bool may_carry(const Object& directory, const std::string& from, const std::string& to);
  void carry(Object& directory, const std::string& to);
  /// Comes before any change at the path.
  void approach(const std::string& path);

  /// Writes down what now stands at the paths that were last touched before that time. A file that is open
  /// for writing is looked at again later; any other change from now on is someone else's.
  void settle(Clock::time_point until, bool has_writers);
  [[nodiscard]] bool has_unsettled() const { return !unsettled_.empty(); }
  [[nodiscard]] bool has_open_files() const { return !being_written_.empty(); }
  [[nodiscard]] const std::vector<std::string>& open_files() const { return being_written_; }
  /// Whether any path may be other than the run found it. `is_kept` says whether an object's content is kept.
  [[nodiscard]] bool has_changes(const std::function<bool(std::int64_t)>& is_kept) const;

 private:
  struct Noted {
    FileState before{};
    bool is_gone = false;
    bool is_queued = false;
    bool is_written = false;  ///< When it was last looked at.
    bool is_shared = false;
    Clock::time_point touched{};
    std::optional<FileState> told{};
  };
  using Paths = std::map<std::string, Noted>;

  Noted& touch(const std::string& path, const FileState& before);
  void share(const std::string& path, Noted& noted);
  /// Returns whether it must be looked at again.
  bool look_at(Paths::value_type& entry, bool has_writers);
  void add_digest(const std::string& path, FileState& state);
  [[nodiscard]] bool is_written_by_other(const Object& object, const Sighting& seen) const;
  [[nodiscard]] bool has_notes_below(const std::string& path) const;
  void forget_tree(Object& directory);
  void open_tree(Object& directory);

  JournalWriter& journal_;
  FileMarks& marks_;
  CacheTest is_in_cache_;
  Paths paths_;
  std::map<FileId, Object> objects_;
  std::map<std::string, Object*, std::less<>> trees_;  ///< Each under its home and its holder.
  std::deque<Paths::value_type*> unsettled_;
  std::vector<std::string> being_written_;
  std::int64_t last_object_ = 0;
  std::int64_t digest_budget_ = 8 << 20;  ///< In bytes, of which opening a file costs some too.
  const std::uint32_t self_ = static_cast<std::uint32_t>(::getpid());
};

/// The key of a note on a file, for `FileMarks`.
std::uint64_t mark_key(const FileId& file, std::string_view about);

}  // namespace sbx
