#include "client/undo/restorer.hpp"

#include <fcntl.h>
#include <ranges>

#include "client/undo/no_follow_path.hpp"
#include "client/undo/reverse_journal.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/undo/file_state.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"

namespace sbx {

namespace {

constexpr unsigned owners_rights = 0700;

/// The steps that undo one journal. Each may throw a SystemError.
class Steps {
 public:
  Steps(Journal& journal, const UndoPlan& plan, const Survey& survey)
      : journal_(journal), survey_(survey), reverse_(journal, plan, survey) {}

  void park(UndoTask& task) {
    if (!task.takes_source) return;
    Source& source = *task.source;
    const std::int64_t object = task.change->before.object;
    if (source.path == source.holder && !parked_.contains(object)) {
      const std::string place = parking_place(journal_, object, source.holder);
      if (const NoFollowPath lot(parent_path(place)); lot.state().type != FileType::directory)
        lot.put({.type = FileType::directory}, -1);
      reverse_.mark(source.holder, UndoStep::parked);
      NoFollowPath(source.holder).move_to(NoFollowPath(place));
      journal_.mark(source.holder, UndoStep::parked);
      parked_[object] = place;
    }
    parked_.try_emplace(object, source.path);
  }

  void clear(const std::string& path, const UndoTask& task) {
    const FileType wanted = task.change->before.type;
    const NoFollowPath spot(path);
    // The plan may be minutes old.
    if (!survey_.state(path).looks_like(task.is_vacated ? FileState() : task.present))
      throw SystemError(EAGAIN, "it is being changed");
    if (task.change->step == UndoStep::none && (wanted == FileType::directory || task.is_in_the_way()))
      mark(path, UndoStep::begun);
    if (task.present.type != FileType::absent && !task.is_vacated && task.is_in_the_way()) {
      reverse_.keep(path);
      spot.remove();
    }
    if (wanted == FileType::absent) mark(path, UndoStep::done);
  }

  void restore(const std::string& path, const UndoTask& task) {
    const FileState& before = task.change->before;
    if (before.type == FileType::absent) return;
    const NoFollowPath spot(path);
    if (before.type == FileType::directory) {
      if (task.takes_source) return NoFollowPath(parked_.at(before.object)).move_to(spot);
      if (task.present.type != FileType::directory || task.is_vacated) spot.put(before, -1);
      return;
    }
    if (!task.is_in_place() || !mend(path, before, task.present, *task.change->after)) replace(path, task);
    restored_.emplace(before.object, path);
    mark(path, UndoStep::done);
  }

  void close(const std::string& path, const UndoTask& task) {
    if (task.change->before.type != FileType::directory) return;
    NoFollowPath(path).set_attributes(task.change->before);
    mark(path, UndoStep::done);
  }

  /// What could not go home goes back to where it was, or else stays parked for the next undo.
  void unpark(const UndoPlan& plan) {
    for (const auto& [path, task] : plan) {
      const auto place = parked_.find(task.change->before.object);
      if (place == parked_.end() || task.obstacle.empty() || restored_.contains(place->first)) continue;
      const NoFollowPath holder(task.source->holder);
      if (holder.state().type != FileType::absent) continue;
      NoFollowPath(place->second).move_to(holder);
      mark(task.source->holder, UndoStep::none);
    }
  }

  void remove_parking_lots() const {
    std::set<std::string> lots;
    for (const auto& [object, place] : parked_) lots.insert(parent_path(place));
    for (const std::string& lot : lots) {
      if (NoFollowPath(lot).names().empty()) NoFollowPath(lot).remove();
    }
  }

  ReverseJournal& reverse() { return reverse_; }

 private:
  void mark(const std::string& path, UndoStep step) {
    reverse_.mark(path, step);
    journal_.mark(path, step);
  }

  /// Restores the very file that is there. Returns false if that cannot be written, as when it is a running
  /// program.
  bool mend(const std::string& path, FileState wanted, const FileState& present, const FileState& left) {
    const NoFollowPath spot(path);
    if (journal_.is_rewritten(wanted.object)) {
      const bool has_content = journal_.has_content(wanted.object);
      Fd file;
      try {
        file = spot.open(O_WRONLY);
      } catch (const SystemError&) {
        if (has_content) return false;
        throw;
      }
      mark(path, UndoStep::writing);
      check(::ftruncate(file.get(), has_content ? 0 : wanted.size), "cannot write it");
      if (has_content) copy_content(journal_.content(wanted.object).get(), file.get(), wanted.size);
    } else if (present.modified != left.modified) {
      // The run left its content alone. A later edit stays, and must not pass for the old content.
      wanted.modified = present.modified;
    }
    spot.set_attributes(wanted);
    return true;
  }

  void replace(const std::string& path, const UndoTask& task) {
    const FileState& before = task.change->before;
    const NoFollowPath spot(path);
    if (task.present.type == FileType::file && !task.is_vacated) {
      if (task.change->step == UndoStep::none) mark(path, UndoStep::begun);
      reverse_.keep(path);
    }
    if (before.type != FileType::file) return spot.put(before, -1);
    if (restored_.contains(before.object)) return spot.put_link_to(NoFollowPath(restored_.at(before.object)));
    if (!task.source) return spot.put(before, journal_.content(before.object).get());
    const Source& source = *task.source;
    if (task.takes_source) {
      NoFollowPath(parked_.at(before.object)).move_to(spot);
    } else if (contains(journal_.homes(before.object), source.holder)) {
      spot.put_link_to(NoFollowPath(source.path));
    } else {
      return spot.put(before, NoFollowPath(source.path).open(O_RDONLY).get());
    }
    mend(path, before, source.state, source.left);
  }

  Journal& journal_;
  const Survey& survey_;
  ReverseJournal reverse_;
  std::map<std::int64_t, std::string> parked_;
  std::map<std::int64_t, std::string> restored_;  ///< Where each object stands again.
};

void attempt(std::string& obstacle, const std::function<void()>& step) {
  if (!obstacle.empty()) return;
  try {
    step();
  } catch (const SystemError& error) {
    obstacle = error.error() == ENOTEMPTY ? holds_others : error.what();
  }
}

}  // namespace

/// Only directories that the run itself has made or changed, and so could have opened too.
void Restorer::open_directories(Journal& journal) {
  for (const auto& [path, change] : journal.paths()) {
    if (!change.after ||
        (change.after->type != FileType::directory && change.before.type != FileType::directory))
      continue;
    const auto leads_on = [&](const std::string& wanted) { return is_within(wanted, path); };
    if (!change.after->is_tree && !options_.selects(path) && std::ranges::none_of(options_.paths, leads_on))
      continue;
    try {
      const NoFollowPath spot(path);
      const FileState present = spot.state();
      if (present.type != FileType::directory || (present.mode & owners_rights) == owners_rights) continue;
      if (present.mode == change.after->mode && change.step == UndoStep::none)
        journal.mark(path, UndoStep::begun);
      spot.set_mode(present.mode | owners_rights);
      survey_.opened[path] = present.mode;
    } catch (const SystemError&) {
      // What is in it will be named as left.
      continue;
    }
  }
}

void Restorer::close_directories(const UndoPlan& plan) {
  for (const auto& [path, mode] : std::views::reverse(survey_.opened)) {
    const auto task = plan.find(path);
    if (task != plan.end() && task->second.obstacle.empty()) continue;
    std::string ignored;
    attempt(ignored, [folder = path, old = mode] { NoFollowPath(folder).set_mode(old); });
  }
  survey_.opened.clear();
}

void Restorer::carry_out(Journal& journal, UndoPlan& plan) {
  Steps steps(journal, plan, survey_);
  steps_known_ += 2 * plan.size();
  for (auto& entry : plan) attempt(entry.second.obstacle, [&] { steps.park(entry.second); });
  for (auto& entry : std::views::reverse(plan)) {
    advance_(steps_done_++, steps_known_);
    attempt(entry.second.obstacle, [&] { steps.clear(entry.first, entry.second); });
  }
  for (auto& entry : plan) {
    advance_(steps_done_++, steps_known_);
    attempt(entry.second.obstacle, [&] { steps.restore(entry.first, entry.second); });
  }
  std::string untidy;
  attempt(untidy, [&] { steps.unpark(plan); });
  attempt(untidy, [&] { steps.remove_parking_lots(); });
  steps.reverse().finish(plan, stamps_);
  // Last, and from the deepest on, since a mode may shut us out.
  for (auto& entry : std::views::reverse(plan))
    attempt(entry.second.obstacle, [&] { steps.close(entry.first, entry.second); });
}

void Restorer::undo(Journal& journal) {
  if (!options_.dry_run) open_directories(journal);
  UndoPlan plan = plan_undo(journal, options_, survey_, stamps_, taken_back_);
  if (options_.dry_run) {
    survey_.foresee(steps_of(journal, plan, survey_));
  } else {
    try {
      if (std::ranges::any_of(plan, [](const auto& entry) { return entry.second.obstacle.empty(); }))
        carry_out(journal, plan);
    } catch (const SystemError&) {
      close_directories({});
      throw;
    }
    close_directories(plan);
  }
  for (const auto& [path, task] : plan) {
    if (journal.header().author == Author::redo) taken_back_.insert(path);
    if (task.change->is_in_cache && !task.obstacle.empty()) continue;
    Outcome& outcome = outcomes_.try_emplace(path, Outcome{task.present, task.present, ""}).first->second;
    if (task.obstacle.empty()) outcome.restored = task.change->before;
    // An undo that was interrupted has noted the same step as the one that went on from there.
    if (outcome.obstacle.empty() || journal.header().author != Author::run) outcome.obstacle = task.obstacle;
  }
}

}  // namespace sbx
