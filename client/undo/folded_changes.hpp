#pragma once

#include "client/undo/change_list.hpp"

namespace sbx {

/// Many changes that people want to read as one line: a repository's internals, or a dependency folder.
struct Fold {
  std::string summary;
  std::set<std::string> paths;
};

/// By folder. What the user has named by its path is not folded.
std::map<std::string, Fold> fold_changes(const std::map<std::string, NetChange>& changes,
                                         const UndoOptions& options);

}  // namespace sbx
