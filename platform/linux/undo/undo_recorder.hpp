#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>

#include "platform/linux/kernel/pinned.hpp"
#include "platform/linux/undo/change_tracker.hpp"
#include "platform/linux/undo/kept_contents.hpp"
#include "policy/files/file_rules.hpp"

namespace sbx {

/// Keeps what is needed to undo a run. The gate hands it each change that is allowed, as an act: a system
/// call, whose result and errno come back untouched whatever goes wrong with the keeping.
class UndoRecorder {
 public:
  using Act = std::function<long()>;

  /// It keeps the paths that `scope` lets be written, and nothing unless the launch orders it.
  UndoRecorder(FileRules scope, const order::Launch& launch, int file_marks);

  /// For what may change a file's content. `flags` are those of an open.
  long write(const Pinned& file, int flags, const Act& act);
  /// Whether there is a file of which only the length is kept, since its descriptors can only add to it.
  [[nodiscard]] bool relies_on_appending() const { return relies_on_appending_; }
  /// Comes before a descriptor of this file, or with -1 of any, may reach the old bytes.
  void end_appending(int file);
  /// For a change of mode, owner, times or attributes.
  long alter(const Pinned& file, const Act& act);
  long create(const Entry& entry, const Act& act);
  /// For an act that puts a new file, or nothing, in the place of what is there. It may throw.
  long replace(const Entry& entry, const Act& act);
  long link(const Pinned& file, const Entry& entry, const Act& act);
  /// `is_plain` says that the act is to unlink a file, which may be done by moving it to the store instead.
  long remove(const Entry& entry, bool is_plain, const Act& act);
  long move(const Entry& from, const Entry& to, bool exchange, const Act& act);

  /// Comes before a directory is closed to its owner, after which nothing in it can be looked at.
  void look_around();
  /// Writes down what the run has left, and reports how far it can be undone. Once no process is left, an
  /// undo may begin.
  void seal(report::Exited& exited);
  /// Seals the journal while the run goes on, and begins another.
  void next_step(const order::NextStep& step);

 private:
  using Object = ChangeTracker::Object;
  enum class Coverage : std::uint8_t { none, users_files, all };

  /// One entry of a tree that is moved.
  struct Carried {
    std::string source;
    std::string destination;
    Sighting seen;
    bool is_noted;     ///< At its source.
    bool is_followed;  ///< To its destination.
    bool is_tree = false;
  };

  [[nodiscard]] Coverage coverage(const std::string& path) const;
  [[nodiscard]] bool is_in_cache(const std::string& path) const;
  /// Whether a change at the path, where this stands now, is kept. It comes before that change.
  bool covers(const std::string& path, const std::optional<Sighting>& seen);
  /// Does a step of the keeping. A failure ends the keeping, and never reaches the command.
  void guarded(const std::function<void()>& step);
  /// Null if there is nothing to keep of it.
  Object* note(const Pinned& file, std::optional<Sighting>& seen);
  void note_new(const Entry& entry);
  std::optional<Sighting> note_doomed(const Entry& entry);
  [[nodiscard]] bool is_brought_in(const std::string& path, const Sighting& seen) const;
  void note_tree(const std::string& path, const std::string& destination, bool may_carry,
                 std::vector<Carried>& carried);
  void note_moved(const std::vector<Carried>& carried);
  void settle_for_ever();
  /// Returns how far this step can be undone.
  Undoable close_step(bool has_writers);
  void note_open_files();

  const FileRules scope_;
  const std::string temporary_directory_;
  const bool is_on_;
  const std::string session_;
  timespec started_{};
  FileMarks marks_;
  JournalWriter journal_;
  KeptContents contents_{journal_};
  ChangeTracker tracker_;
  std::atomic<bool> relies_on_appending_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable opened_;
  int opening_ = 0;  ///< Calls that are between the keeping and their act.
  /// Open for writing since an earlier step, and whether only for appending.
  std::map<std::string, bool> left_open_;
  Undoable earlier_steps_ = Undoable::unchanged;
  bool has_stopped_ = false;
  bool has_settler_ = false;
  bool settler_waits_ = false;
};

}  // namespace sbx
