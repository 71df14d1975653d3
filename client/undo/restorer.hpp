#pragma once

#include "client/undo/undo_plan.hpp"

namespace sbx {

/// Undoes runs, the latest first. It may be killed at any point, and the next one goes on from there.
class Restorer {
 public:
  struct Outcome {
    FileState found;       ///< Before the first step.
    FileState restored;    ///< After the last.
    std::string obstacle;  ///< Why the path was left; empty if it was not.
  };

  /// `advance` is called before each step, with their number so far. If it throws, the undo ends there.
  Restorer(UndoOptions options, std::function<void(std::size_t done, std::size_t known)> advance)
      : options_(std::move(options)), advance_(std::move(advance)) {}

  void undo(Journal& journal);
  [[nodiscard]] const std::map<std::string, Outcome>& outcomes() const { return outcomes_; }

 private:
  [[nodiscard]] FileState survey(const Journal& journal, const std::string& path) const;
  void open_directories(Journal& journal);
  void close_directories(Journal& journal, UndoPlan& plan);
  void rescue_moved_files(Journal& journal, UndoPlan& plan);
  void clear(Journal& journal, const std::string& path, UndoTask& task) const;
  void restore(Journal& journal, const std::string& path, const UndoTask& task);
  void attempt(UndoTask& task, const std::function<void()>& step);

  UndoOptions options_;
  std::function<void(std::size_t, std::size_t)> advance_;
  std::size_t steps_done_ = 0;
  std::size_t steps_known_ = 0;
  std::map<std::string, Outcome> outcomes_;
  std::map<std::string, unsigned> opened_;        ///< Directories, with the mode that they had.
  std::map<std::int64_t, std::string> restored_;  ///< Where each object of this journal stands again.
};

}  // namespace sbx
