#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include "platform/linux/undo/change_tracker.hpp"

namespace sbx {

struct Entry;
struct Pinned;

/// Keeps what is needed to undo a run. The gate hands it each change that is allowed, as an act: a system
/// call, whose result and errno come back untouched whatever goes wrong with the keeping.
class UndoRecorder {
 public:
  using Act = std::function<long()>;

  /// It keeps the paths that `scope` lets be written, and nothing unless the launch orders it.
  UndoRecorder(FileRules scope, const order::Launch& launch);

  /// For what may change a file's content.
  long write(const Pinned& file, const Act& act);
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
  /// Writes down what the run has left. Once no process is left, an undo may begin.
  Undoable seal(bool processes_left);

 private:
  /// One entry of a tree that is moved.
  struct Carried {
    std::string source;
    std::string destination;
    Sighting seen;
    bool is_noted;
  };

  [[nodiscard]] bool covers(const std::string& path) const;
  /// Does a step of the keeping. A failure ends the keeping, and never reaches the command.
  void guarded(const std::function<void()>& step);
  ChangeTracker::Object* note(const Pinned& file);
  std::optional<Sighting> note_replaced(const Entry& entry);
  [[nodiscard]] bool is_brought_in(const std::string& path, const Sighting& seen) const;
  void note_tree(const std::string& path, const std::string& destination, std::vector<Carried>& carried);
  void settle_for_ever();

  const FileRules scope_;
  const std::string temporary_directory_;
  timespec started_{};
  std::optional<ChangeTracker> tracker_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool has_settler_ = false;
  bool settler_waits_ = false;
};

}  // namespace sbx
