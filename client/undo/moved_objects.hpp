#pragma once

#include "client/undo/journal.hpp"
#include "client/undo/survey.hpp"
#include "platform/undo/undo_journal.hpp"

// A file or a tree that a run has moved goes back by two renames: from its holder to a parking place beside
// that, and from there to its home. So it does not matter in which order the two paths become free.

namespace sbx {

/// Where an object is now that the run left at `holder`.
struct Source {
  std::string holder;
  std::string path;  ///< The holder, or the parking place in which an interrupted undo has left it.
  FileState state;
  FileState left;  ///< As the run left it.
};

std::string parking_place(const Journal& journal, std::int64_t object, const std::string& holder);
/// The nearest directory above the path that neither the run nor its undo makes or removes.
std::string lasting_directory(const Journal& journal, const std::string& path);

/// Nothing if it is gone or, without `force`, has changed.
std::optional<Source> find_moved(const Journal& journal, std::int64_t object, bool force,
                                 const Survey& survey);

}  // namespace sbx
