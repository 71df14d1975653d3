#pragma once

#include <list>
#include <map>
#include <vector>
#include "client/undo/journal.hpp"
#include "client/undo/undo_plan.hpp"
#include "platform/undo/undo_journal.hpp"

namespace sbx {

/// What some runs together have done to one path.
struct NetChange {
  const Journal* first;  ///< The earliest that touched it.
  FileState before;
  std::optional<FileState> after;
  std::string moved_from{};
  bool is_in_cache = false;

  /// `created`, `removed`, `modified`, `replaced` (by another type), `mode`, `touched` or `unknown`.
  [[nodiscard]] std::string_view word() const;
  /// Whether what was there before has been kept.
  [[nodiscard]] bool is_kept() const;
};

/// The journals are in the order of their runs, and must outlive the result.
std::map<std::string, NetChange> list_changes(const std::vector<const Journal*>& journals,
                                              const UndoOptions& options);

/// A unified diff from what a file held before to what it holds now.
std::string diff_of(const std::string& path, const NetChange& change);

}  // namespace sbx
