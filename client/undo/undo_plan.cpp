#include "client/undo/undo_plan.hpp"

#include <fcntl.h>
#include <algorithm>
#include <utility>
#include "client/undo/git_objects.hpp"
#include "client/undo/no_follow_path.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/undo/file_state.hpp"
#include "policy/path.hpp"

namespace sbx {
namespace {

constexpr const char* changed_since = "it has changed since the run";

bool is_as_before(const Journal& journal, const std::string& path, const UndoTask& task) {
  const Change& change = *task.change;
  if (!task.present.looks_like(change.before) || change.step == UndoStep::writing) return false;
  if (change.before.type != FileType::file) return true;
  // A command can give a file that it has changed its old size and time, or swap two that look alike.
  if (journal.has_content(change.before.object)) return has_kept_content(journal, change.before.object, path);
  return !journal.is_lost(change.before.object) && task.present.inode == change.before.inode;
}

bool is_as_left(const UndoTask& task) {
  const Change& change = *task.change;
  if (change.after && task.present.looks_like(*change.after)) return true;
  // Where an undo was interrupted.
  if (change.step == UndoStep::writing) return task.present.type == FileType::file;
  return change.step == UndoStep::begun &&
         (task.present.type == FileType::absent || task.present.type == FileType::directory);
}

std::string obstacle_to(const Journal& journal, const UndoTask& task, bool force, const Survey& survey) {
  const Change& change = *task.change;
  if (!force && !is_as_left(task))
    return change.after ? changed_since : "what the run left there is not known";
  const std::int64_t object = change.before.object;
  if (change.before.type != FileType::file || journal.has_content(object)) return "";
  if (journal.is_lost(object)) return "its content was not kept";
  if (task.is_in_place() || !find_holder(journal, object, force, survey).empty()) return "";
  const std::vector<std::string> holders = journal.holders(object);
  return holders.empty() ? "its content was not kept"
                         : "it was moved to " + holders.front() + ", which has changed since";
}

/// Removing the file that a run has moved here, and not putting it back, would lose it.
std::string unselected_home(const Journal& journal, const UndoTask& task, const UndoOptions& options) {
  const auto& after = task.change->after;
  if (options.force || task.present.type != FileType::file || !after || task.is_in_place()) return "";
  const std::vector<std::string> homes = journal.homes(after->object);
  const bool stays = homes.empty() || std::ranges::any_of(homes, [&](const std::string& home) {
                       const Change& there = journal.paths().at(home);
                       return options.selects(home) || there.step == UndoStep::done ||
                              (there.after && there.after->object == after->object);
                     });
  return stays ? "" : "it was moved here from " + homes.front() + "; name that path too";
}

/// What stands around a path, and is no part of the undo. It is found before anything is removed.
std::string obstacle_around(const UndoPlan& plan, const std::string& path, const Survey& survey) {
  const UndoTask& task = plan.at(path);
  const FileType wanted = task.change->before.type;
  try {
    if (task.present.type == FileType::absent && !plan.contains(parent_path(path)) &&
        survey(parent_path(path)).type != FileType::directory)
      return "its directory is gone, or has become a link";
    if (task.present.type != FileType::directory || wanted == FileType::directory) return "";
    for (const std::string& name : NoFollowPath(path).names()) {
      const std::string child = child_path(path, name);
      if (!plan.contains(child) && survey(child).type != FileType::absent) return holds_others;
    }
  } catch (const SystemError&) {
    // The step itself will tell.
    return "";
  }
  return "";
}

/// Without its directory, nothing can come back; and a directory goes only when all in it does.
void spread_obstacles(UndoPlan& plan) {
  for (auto& [path, task] : plan) {
    const auto parent = plan.find(parent_path(path));
    if (parent != plan.end() && parent->first != path && task.obstacle.empty() &&
        task.change->before.type != FileType::absent && !parent->second.obstacle.empty() &&
        parent->second.present.type != FileType::directory) {
      task.obstacle = "its directory cannot be restored";
    }
  }
  for (auto entry = plan.rbegin(); entry != plan.rend(); ++entry) {
    const auto parent = plan.find(parent_path(entry->first));
    if (parent != plan.end() && !entry->second.obstacle.empty() &&
        entry->second.present.type != FileType::absent && parent->second.obstacle.empty() &&
        parent->second.change->before.type != FileType::directory) {
      parent->second.obstacle = "it holds a path that is left";
    }
  }
}

}  // namespace

bool UndoOptions::selects(const std::string& path) const {
  return paths.empty() ||
         std::ranges::any_of(paths, [&](const std::string& tree) { return is_within(path, tree); });
}

bool UndoTask::is_in_place() const {
  // The undo of a later run may have put a copy in its place.
  return present.type == FileType::file && change->before.type == FileType::file && change->after &&
         change->after->object == change->before.object &&
         (present.inode == change->after->inode || present.looks_like(*change->after));
}

bool may_differ(const Journal& journal, const Change& change) {
  const FileState& before = change.before;
  // A socket is nothing without its server.
  if (before.type == FileType::other) return false;
  if (!change.after || !change.after->looks_like(before)) return true;
  return before.type == FileType::file &&
         (change.after->object != before.object || journal.has_content(before.object) ||
          journal.is_lost(before.object));
}

bool has_kept_content(const Journal& journal, std::int64_t object, const std::string& path) {
  try {
    return same_content(journal.content(object).get(), NoFollowPath(path).open(O_RDONLY).get());
  } catch (const SystemError&) {
    return false;
  }
}

std::string find_holder(const Journal& journal, std::int64_t object, bool force, const Survey& survey) {
  for (const std::string& path : journal.holders(object)) {
    const Change& holder = journal.paths().at(path);
    try {
      const FileState present = survey(path);
      if (present.type == FileType::file &&
          (present.looks_like(*holder.after) || (force && holder.step == UndoStep::none)))
        return path;
    } catch (const SystemError&) {
      continue;
    }
  }
  return "";
}

void spare_holders(const Journal& journal, UndoPlan& plan) {
  for (bool changed = true; std::exchange(changed, false);) {
    spread_obstacles(plan);
    for (auto& [path, task] : plan) {
      if (!task.obstacle.empty() || task.present.type != FileType::file || !task.change->after ||
          task.is_in_place())
        continue;
      const std::int64_t object = task.change->after->object;
      for (const std::string& home : object == 0 ? std::vector<std::string>() : journal.homes(object)) {
        const auto other = plan.find(home);
        if (home == path || (other == plan.end() ? !journal.is_lost(object) : other->second.obstacle.empty()))
          continue;
        task.obstacle = "it was moved here from " + home + ", which cannot be restored";
        changed = true;
      }
    }
  }
}

UndoPlan plan_undo(const Journal& journal, const UndoOptions& options, const Survey& survey) {
  UndoPlan plan;
  for (const auto& [path, change] : journal.paths()) {
    // To restore a file, the directories that the run removed above it must come back too.
    const bool is_on_the_way = change.before.type == FileType::directory && change.after &&
                               change.after->type != FileType::directory &&
                               std::ranges::any_of(options.paths, [&](const std::string& wanted) {
                                 return is_within(wanted, path);
                               });
    if ((!options.selects(path) && !is_on_the_way) || (change.step == UndoStep::done && !options.force))
      continue;
    if (!may_differ(journal, change) && change.step != UndoStep::begun) continue;
    UndoTask task{&change, {}};
    try {
      task.present = survey(path);
      if (is_as_before(journal, path, task)) continue;
      task.obstacle = obstacle_to(journal, task, options.force, survey);
      if (task.obstacle.empty()) task.obstacle = unselected_home(journal, task, options);
    } catch (const SystemError& error) {
      task.obstacle = error.what();
    }
    plan.emplace(path, std::move(task));
  }
  spare_git_objects(plan, survey);
  for (auto& [path, task] : plan) {
    if (task.obstacle.empty()) task.obstacle = obstacle_around(plan, path, survey);
  }
  spare_holders(journal, plan);
  return plan;
}

}  // namespace sbx
