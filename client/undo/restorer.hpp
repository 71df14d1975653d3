#pragma once

#include <functional>

#include "client/undo/journal.hpp"
#include "client/undo/restored_stamps.hpp"
#include "client/undo/survey.hpp"
#include "client/undo/undo_plan.hpp"
#include "platform/undo/undo_journal.hpp"

namespace sbx {

/// Undoes journals, in the order in which it is given them. It may be killed at any point, and the next one
/// goes on from there. In a dry run it changes nothing, and each journal meets what the earlier ones would
/// have left.
class Restorer {
 public:
  struct Outcome {
    FileState found;       ///< Before the first step.
    FileState restored;    ///< After the last.
    std::string obstacle;  ///< Why the path was left; empty if it was not.
  };
  /// It is called before each step, with their number so far. If it throws, the undo ends there.
  using Advance = std::function<void(std::size_t done, std::size_t known)>;

  Restorer(UndoOptions options, RestoredStamps& stamps, Advance advance = {})
      : options_(std::move(options)), stamps_(stamps), advance_(std::move(advance)) {}

  /// Throws a SystemError, before its first step, if what it would remove cannot be kept.
  void undo(Journal& journal);
  [[nodiscard]] const std::map<std::string, Outcome>& outcomes() const { return outcomes_; }

 private:
  void open_directories(Journal& journal);
  void close_directories(const UndoPlan& plan);
  void carry_out(Journal& journal, UndoPlan& plan);

  UndoOptions options_;
  RestoredStamps& stamps_;
  Advance advance_;
  Survey survey_;
  std::size_t steps_done_ = 0;
  std::size_t steps_known_ = 0;
  std::map<std::string, Outcome> outcomes_;
  std::set<std::string> taken_back_;  ///< Paths at which a redo was undone, which is all that they need.
};

}  // namespace sbx
