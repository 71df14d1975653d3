#include "client/undo/restorer.hpp"

#include <fcntl.h>
#include <algorithm>
#include <ranges>
#include "client/undo/no_follow_path.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/undo/file_state.hpp"
#include "policy/path.hpp"

namespace sbx {
namespace {

constexpr unsigned owners_rights = 0700;

/// Returns false if the file cannot be written where it is, as when it is a running program.
bool rewrite(Journal& journal, const std::string& path, const NoFollowPath& spot, std::int64_t object) {
  const Fd content = journal.content(object);
  Fd file;
  try {
    file = spot.open(O_WRONLY);
  } catch (const SystemError&) {
    return false;
  }
  journal.mark(path, UndoStep::writing);
  check(::ftruncate(file.get(), 0), "cannot write it");
  copy_content(content.get(), file.get());
  return true;
}

}  // namespace

FileState Restorer::survey(const Journal& journal, const std::string& path) const {
  // A dry run goes by what its earlier steps would have left.
  if (const auto earlier = outcomes_.find(path); options_.dry_run && earlier != outcomes_.end())
    return earlier->second.restored;
  try {
    FileState present = NoFollowPath(path).state();
    if (const auto opened = opened_.find(path); opened != opened_.end()) present.mode = opened->second;
    return present;
  } catch (const SystemError& error) {
    // A dry run opens no directory.
    const auto noted = journal.paths().find(path);
    if (!options_.dry_run || error.error() != EACCES || noted == journal.paths().end()) throw;
    const auto& after = noted->second.after;
    if (!after) throw;
    return *after;
  }
}

/// Only directories that the run itself has made or changed, and so could have opened too.
void Restorer::open_directories(Journal& journal) {
  for (const auto& [path, change] : journal.paths()) {
    if (!change.after ||
        (change.after->type != FileType::directory && change.before.type != FileType::directory))
      continue;
    const auto leads_on = [&](const std::string& wanted) { return is_within(wanted, path); };
    if (!options_.selects(path) && std::ranges::none_of(options_.paths, leads_on)) continue;
    try {
      const NoFollowPath spot(path);
      const FileState present = spot.state();
      if (present.type != FileType::directory || (present.mode & owners_rights) == owners_rights) continue;
      if (present.mode == change.after->mode && change.step == UndoStep::none)
        journal.mark(path, UndoStep::begun);
      spot.set_mode(present.mode | owners_rights);
      opened_[path] = present.mode;
    } catch (const SystemError&) {
      // What is in it will be named as left.
      continue;
    }
  }
}

/// Last, and from the deepest on, since a mode may shut us out.
void Restorer::close_directories(Journal& journal, UndoPlan& plan) {
  for (const auto& [path, change] : std::views::reverse(journal.paths())) {
    const auto task = plan.find(path);
    const bool is_restored = task != plan.end() && task->second.obstacle.empty();
    if (is_restored && change.before.type == FileType::directory) {
      attempt(task->second, [&] {
        NoFollowPath(path).set_attributes(change.before);
        journal.mark(path, UndoStep::done);
      });
    } else if (!is_restored && opened_.contains(path)) {
      UndoTask closing{&change, {}};
      attempt(closing, [&] { NoFollowPath(path).set_mode(opened_.at(path)); });
    }
  }
  opened_.clear();
}

/// Before anything is removed, the store gets each file that the tree alone still holds.
void Restorer::rescue_moved_files(Journal& journal, UndoPlan& plan) {
  const Survey look = [&](const std::string& path) { return survey(journal, path); };
  for (auto& [path, task] : plan) {
    if (task.is_in_place()) continue;
    attempt(task, [&] {
      const Change& change = *task.change;
      const std::int64_t held =
          task.present.type == FileType::file && change.after ? change.after->object : 0;
      for (const std::int64_t object :
           {change.before.type == FileType::file ? change.before.object : 0, held}) {
        if (object == 0 || journal.has_content(object) || journal.is_lost(object)) continue;
        const std::string holder = find_holder(journal, object, options_.force, look);
        if (!holder.empty()) journal.add_content(object, NoFollowPath(holder).open(O_RDONLY).get());
      }
    });
  }
  spare_holders(journal, plan);
}

void Restorer::clear(Journal& journal, const std::string& path, UndoTask& task) const {
  const FileType wanted = task.change->before.type;
  const FileType found = task.present.type;
  const NoFollowPath spot(path);
  // The plan may be minutes old.
  FileState present = spot.state();
  if (opened_.contains(path)) present.mode = opened_.at(path);
  if (!options_.force && !present.looks_like(task.present)) throw SystemError(EAGAIN, "it is being changed");
  const bool is_in_the_way =
      wanted == FileType::absent || (wanted == FileType::directory) != (found == FileType::directory);
  if (task.change->step != UndoStep::writing &&
      (wanted == FileType::directory || (is_in_the_way && wanted != FileType::absent)))
    journal.mark(path, UndoStep::begun);
  if (found == FileType::absent || !is_in_the_way) return;
  spot.remove();
  if (wanted == FileType::absent) journal.mark(path, UndoStep::done);
}

void Restorer::restore(Journal& journal, const std::string& path, const UndoTask& task) {
  const FileState& before = task.change->before;
  if (before.type == FileType::absent) return;
  const NoFollowPath spot(path);
  if (before.type == FileType::directory) {
    if (task.present.type != FileType::directory) spot.put(before, -1);
    return;
  }
  if (before.type != FileType::file) {
    spot.put(before, -1);
  } else if (task.is_in_place() &&
             (!journal.has_content(before.object) || rewrite(journal, path, spot, before.object))) {
    FileState wanted = before;
    // The run left its content alone. A later edit stays, and must not pass for the old content.
    if (!journal.has_content(before.object) &&
        task.present.modified != task.change->after.value_or(before).modified)
      wanted.modified = task.present.modified;
    spot.set_attributes(wanted);
  } else if (restored_.contains(before.object)) {
    spot.put_link_to(NoFollowPath(restored_.at(before.object)));
  } else {
    spot.put(before, journal.content(before.object).get());
  }
  restored_.emplace(before.object, path);
  journal.mark(path, UndoStep::done);
}

void Restorer::attempt(UndoTask& task, const std::function<void()>& step) {
  if (!task.obstacle.empty()) return;
  try {
    step();
  } catch (const SystemError& error) {
    task.obstacle = error.error() == ENOTEMPTY ? holds_others : error.what();
  }
}

void Restorer::undo(Journal& journal) {
  restored_.clear();
  if (!options_.dry_run) open_directories(journal);
  UndoPlan plan =
      plan_undo(journal, options_, [&](const std::string& path) { return survey(journal, path); });
  if (!options_.dry_run) {
    steps_known_ += 2 * plan.size();
    rescue_moved_files(journal, plan);
    for (auto& [path, task] : std::views::reverse(plan)) {
      advance_(steps_done_++, steps_known_);
      attempt(task, [&] { clear(journal, path, task); });
    }
    for (auto& [path, task] : plan) {
      advance_(steps_done_++, steps_known_);
      attempt(task, [&] { restore(journal, path, task); });
    }
    close_directories(journal, plan);
  }
  for (const auto& [path, task] : plan) {
    Outcome& outcome = outcomes_.try_emplace(path, Outcome{task.present, task.present, ""}).first->second;
    if (task.obstacle.empty()) outcome.restored = task.change->before;
    if (outcome.obstacle.empty()) outcome.obstacle = task.obstacle;
  }
}

}  // namespace sbx
