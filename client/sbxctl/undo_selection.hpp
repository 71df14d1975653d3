#pragma once

#include <list>
#include "client/sbxctl/command_line.hpp"
#include "client/undo/undo_plan.hpp"

namespace sbx::ctl {

/// What the arguments of `changes` or `undo` name.
struct UndoSelection {
  /// Throws for a run that is unknown or has expired.
  explicit UndoSelection(const Arguments& arguments);

  std::list<Journal> journals;  ///< In the order of their runs.
  UndoOptions options;
  std::vector<std::string> gaps;  ///< Sentences on what is not kept.
};

}  // namespace sbx::ctl
