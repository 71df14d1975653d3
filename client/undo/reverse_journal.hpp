#pragma once

#include "client/undo/journal.hpp"
#include "client/undo/restored_stamps.hpp"
#include "client/undo/undo_plan.hpp"
#include "platform/undo/undo_content.hpp"
#include "platform/undo/undo_journal.hpp"

namespace sbx {

/// The journal of one undo, with which a redo takes it back; and likewise that of a redo. All of it is
/// written, and all content that needs a copy is copied, before the first step.
class ReverseJournal {
 public:
  /// Throws a SystemError, and leaves nothing, if something cannot be kept.
  ReverseJournal(const Journal& undone, const UndoPlan& plan, const Survey& survey);

  /// Comes just before the file at this path loses its name. Throws a SystemError if it cannot be kept.
  void keep(const std::string& path);
  /// Tells a redo that the path may be between two states.
  void mark(const std::string& path, UndoStep step);
  /// Writes down what the undo has left.
  void finish(const UndoPlan& plan, RestoredStamps& stamps);

 private:
  struct Entry {
    FileState before;
    FileState after;
  };

  void note(const Journal& undone, const UndoPlan& plan);
  void copy_ahead(const Journal& undone, const UndoPlan& plan);
  void copy(const std::string& path, std::int64_t object);
  void append(const std::string& lines) const;

  std::map<std::string, Entry> entries_;
  std::set<std::int64_t> kept_;
  NewJournal files_;
};

/// The number that orders the folders of all undos and redos, as 7 in `r41.u7`. 0 for any other folder.
std::int64_t reverse_number(std::string_view name);

}  // namespace sbx
