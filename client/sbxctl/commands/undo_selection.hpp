#pragma once

#include "client/client.hpp"
#include "client/sbxctl/cli/command_line.hpp"
#include "client/undo/change_list.hpp"
#include "client/undo/journal.hpp"
#include "client/undo/restored_stamps.hpp"
#include "client/undo/restorer.hpp"
#include "policy/files/undoable.hpp"

namespace sbx::ctl {

enum class Direction : std::uint8_t { undo, redo };

/// What the arguments of `changes`, `undo` or `redo` name.
class UndoSelection {
 public:
  /// Throws for a run that is unknown or has expired.
  UndoSelection(const Arguments& arguments, Direction direction);
  /// One run, for a client of `broker.sock`, which learns from the run's result how far it was kept.
  UndoSelection(Client& client, const std::string& run, Undoable undo);

  [[nodiscard]] json::array runs() const;
  /// What `changes --json` prints.
  [[nodiscard]] json::object listing(bool with_diffs) const;
  /// What a dry run finds.
  std::map<std::string, Restorer::Outcome> foresee();

  std::list<Journal> journals;  ///< The latest first, as they are undone.
  UndoOptions options;
  std::vector<std::string> gaps;  ///< Sentences on what is not kept.
  RestoredStamps stamps{{}};

 private:
  void read_store(Client& client);
  std::string find_last(const Arguments& arguments);
  /// Runs must be added in their order.
  void add(std::int64_t number, Undoable undo, bool may_be_absent);
  [[nodiscard]] std::map<std::string, NetChange> changes() const;

  Direction direction_ = Direction::undo;
  std::multimap<std::int64_t, std::string> folders_;  ///< By run, each run's in the order of their making.
};

}  // namespace sbx::ctl
