#pragma once

#include <list>
#include "client/client.hpp"
#include "client/sbxctl/cli/command_line.hpp"
#include "client/undo/undo_plan.hpp"
#include "protocol/messages/run_result.hpp"

namespace sbx::ctl {

/// What the arguments of `changes` or `undo` name.
class UndoSelection {
 public:
  /// Throws for a run that is unknown or has expired.
  explicit UndoSelection(const Arguments& arguments);
  /// One run, for a client of `broker.sock`, which learns from the run's result how far it was kept.
  UndoSelection(Client& client, const std::string& run, Undoable undo);

  [[nodiscard]] json::array runs() const;
  /// What `changes --json` prints.
  [[nodiscard]] json::object listing(bool with_diffs) const;

  std::list<Journal> journals;  ///< In the order of their runs.
  UndoOptions options;
  std::vector<std::string> gaps;  ///< Sentences on what is not kept.

 private:
  using Folders = std::multimap<std::int64_t, std::string>;
  void add(const Folders& folders, std::int64_t number, Undoable undo, bool may_be_absent);
};

}  // namespace sbx::ctl
