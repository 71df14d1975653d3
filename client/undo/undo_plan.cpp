#include "client/undo/undo_plan.hpp"

#include <sys/statvfs.h>

#include "client/undo/git_objects.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/undo/file_state.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"

namespace sbx {

namespace {

/// Finds what stands in the way of each path on its own.
class Examiner {
 public:
  Examiner(const Journal& journal, const UndoOptions& options, const Survey& survey, RestoredStamps& stamps)
      : journal_(journal), options_(options), survey_(survey), stamps_(stamps) {}

  /// Nothing if the path is as it was.
  std::optional<UndoTask> task_for(const std::string& path, const Change& change) {
    UndoTask task{&change, {}};
    try {
      task.present = look(path, change);
      if (!journal_.has_content(change.before.object) && !task.is_in_place())
        task.source = find_moved(journal_, change.before.object, options_.force, survey_);
      if (is_as_before(path, task)) return std::nullopt;
      if (!options_.force) task.obstacle = change_since(path, task);
      if (task.obstacle.empty()) task.obstacle = lack_of_content(path, task);
    } catch (const SystemError& error) {
      task.obstacle = error.what();
    }
    return task;
  }

 private:
  [[nodiscard]] FileState look(const std::string& path, const Change& change) const {
    try {
      return survey_.state(path);
    } catch (const SystemError& error) {
      // A plan opens no directory.
      if (!options_.dry_run || error.error() != EACCES || !change.after) throw;
      return *change.after;
    }
  }

  [[nodiscard]] bool is_as_before(const std::string& path, const UndoTask& task) const {
    const Change& change = *task.change;
    const std::int64_t object = change.before.object;
    if (!task.present.looks_like(change.before) || change.step == UndoStep::writing) return false;
    if (change.before.type == FileType::directory)
      return !task.source && (!change.after || !change.after->is_tree || change.step == UndoStep::parked);
    if (change.before.type != FileType::file) return true;
    // A command can give a file that it has changed its old size and time, or swap two that look alike.
    if (journal_.has_content(object)) return has_kept_content(journal_, object, path, survey_);
    return !journal_.is_lost(object) && (task.present.inode == change.before.inode || !task.source);
  }

  bool is_as_left(const std::string& path, const FileState& present, const Change& change) {
    const FileState& after = change.after.value_or(present);
    const bool looks_so = present.looks_like(after);
    // An edit to a file that is only moved back, or given its mode back, is not lost by that.
    if (present.type != FileType::file || after.changed == 0 ||
        (after.object != 0 && !journal_.is_rewritten(after.object)))
      return looks_so;
    // To read a file that its owner may not, undo itself must change its mode for a moment.
    if ((after.mode & S_IRUSR) == 0) return looks_so;
    if (looks_so && (change.step != UndoStep::none || stamps_.is_same(present, after))) return true;
    if (present.mode != after.mode) return false;
    const Fd file = survey_.open(path);
    if (after.digest != 0) return content_digest(path, file.get()) == after.digest;
    // A new link sets the change time too, and under that name the content stays.
    return looks_so && change.before.type == FileType::absent && status_of(file.get()).st_nlink > 1;
  }

  std::string change_since(const std::string& path, const UndoTask& task) {
    const Change& change = *task.change;
    const FileType found = task.present.type;
    // Where an undo was interrupted.
    if (change.step == UndoStep::writing && found == FileType::file) return "";
    if ((change.step == UndoStep::begun || change.step == UndoStep::parked) &&
        (found == FileType::absent || found == FileType::directory))
      return "";
    if (!change.after) return "what the run left there is not known";
    if (found == FileType::absent && change.after->object != 0) {
      const auto moved = find_moved(journal_, change.after->object, false, survey_);
      if (moved && moved->holder == path) return "";
    }
    if (change.is_shared) return "another program changed it during the run";
    return is_as_left(path, task.present, change) ? "" : "it has changed since the run";
  }

  [[nodiscard]] std::string lack_of_content(const std::string& path, const UndoTask& task) const {
    const FileState& before = task.change->before;
    const std::vector<std::string> holders = journal_.holders(before.object);
    if ((before.type != FileType::file && holders.empty()) || journal_.has_content(before.object)) return "";
    const bool is_here = task.is_in_place() || task.source;
    if (journal_.is_lost(before.object) || (!is_here && holders.empty())) return "its content was not kept";
    if (!is_here) return "it was moved to " + holders.front() + ", which has changed since";
    const auto tail = journal_.appended(before.object);
    if (tail && tail_digest(survey_.open(task.source ? task.source->path : path).get(), before.size) != *tail)
      return "only its length was kept, and it has been written anew";
    return "";
  }

  const Journal& journal_;
  const UndoOptions& options_;
  const Survey& survey_;
  RestoredStamps& stamps_;
};

bool is_selected(const Journal& journal, const UndoOptions& options, const std::string& path,
                 const Change& change) {
  const auto leads_to_one = [&](const std::string& above) {
    return std::ranges::any_of(options.paths,
                               [&](const std::string& wanted) { return is_within(wanted, above); });
  };
  if (options.selects(path)) return true;
  // To restore a file, the directories that the run removed above it must come back too.
  if (change.before.type == FileType::directory && change.after &&
      change.after->type != FileType::directory && leads_to_one(path))
    return true;
  // A tree goes back whole, whichever of its ends is named.
  std::vector<std::string> ends;
  for (const FileState& state : {change.before, change.after.value_or(FileState())}) {
    if (state.type != FileType::directory) continue;
    append(ends, journal.homes(state.object));
    append(ends, journal.holders(state.object));
  }
  return std::ranges::any_of(
      ends, [&](const std::string& end) { return options.selects(end) || leads_to_one(end); });
}

/// What stands around a path, and is no part of the undo. It is found before anything is removed.
std::string obstacle_around(const UndoPlan& plan, const std::string& path, const Survey& survey) {
  const UndoTask& task = plan.at(path);
  try {
    if (task.present.type == FileType::absent && !plan.contains(parent_path(path)) &&
        survey.state(parent_path(path)).type != FileType::directory)
      return "its directory is gone, or has become a link";
    const auto& after = task.change->after;
    if (task.present.type != FileType::directory || !task.is_in_the_way() || (after && after->is_tree))
      return "";
    for (const std::string& name : survey.names(path)) {
      const std::string child = child_path(path, name);
      if (!plan.contains(child) && survey.state(child).type != FileType::absent) return holds_others;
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
        parent->second.is_in_the_way()) {
      parent->second.obstacle = "it holds a path that is left";
    }
  }
}

/// Why a path must keep the moved object that it holds; empty if it need not.
std::string stranded_by(const Journal& journal, const UndoPlan& plan, const UndoOptions& options,
                        const std::string& path) {
  const UndoTask& task = plan.at(path);
  const auto& after = task.change->after;
  if (!after || after->object == 0 || task.present.type != after->type || task.is_in_place()) return "";
  const std::vector<std::string> homes = journal.homes(after->object);
  bool has_a_home = homes.empty();
  for (const std::string& home : homes) {
    const auto other = plan.find(home);
    if (home != path &&
        (other == plan.end() ? journal.is_lost(after->object) : !other->second.obstacle.empty()))
      return "it was moved here from " + home + ", which cannot be restored";
    const Change& there = journal.paths().at(home);
    has_a_home = has_a_home || other != plan.end() || options.selects(home) || there.step == UndoStep::done ||
                 (there.after && there.after->object == after->object);
  }
  return has_a_home ? "" : "it was moved here from " + homes.front() + "; name that path too";
}

/// Both ends of a move are undone, or neither loses anything.
void pair_moves(const Journal& journal, const UndoOptions& options, UndoPlan& plan) {
  const auto is_free = [&](const std::string& path) {
    return plan.contains(path) && plan.at(path).obstacle.empty();
  };
  for (bool changed = true; std::exchange(changed, false);) {
    spread_obstacles(plan);
    for (auto& [path, task] : plan) {
      if (!task.obstacle.empty()) continue;
      task.obstacle = stranded_by(journal, plan, options, path);
      if (task.source && task.source->state.type == FileType::directory &&
          task.source->path == task.source->holder && !is_free(task.source->holder))
        task.obstacle = "it was moved to " + task.source->holder + ", which is left";
      changed = changed || !task.obstacle.empty();
    }
  }
  for (auto& [path, task] : plan) {
    if (!task.source || !task.obstacle.empty()) continue;
    const std::string& holder = task.source->holder;
    const bool is_parked = task.source->path != holder;
    task.takes_source = is_parked || (is_free(holder) && !plan.at(holder).is_in_place());
    if (task.takes_source && !is_parked) plan.at(holder).is_vacated = true;
  }
}

void check_room(const Journal& journal, UndoPlan& plan) {
  std::map<dev_t, std::int64_t> rooms;
  for (auto& [path, task] : plan) {
    FileStatus content{};
    FileStatus place{};
    struct statvfs disk{};
    const std::string directory = lasting_directory(journal, path);
    if (!task.obstacle.empty() || !journal.has_content(task.change->before.object) ||
        ::stat(journal.content_path(task.change->before.object).c_str(), &content) != 0 ||
        ::stat(directory.c_str(), &place) != 0)
      continue;
    if (!rooms.contains(place.st_dev) && ::statvfs(directory.c_str(), &disk) == 0)
      rooms[place.st_dev] =
          static_cast<std::int64_t>(disk.f_bavail) * static_cast<std::int64_t>(disk.f_frsize);
    if (content.st_blocks * 512 > rooms[place.st_dev]) {
      task.obstacle = "its disk has no room for it";
    } else {
      rooms[place.st_dev] -= content.st_blocks * 512;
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

bool UndoTask::is_in_the_way() const {
  const FileType wanted = change->before.type;
  return wanted == FileType::absent ||
         (wanted == FileType::directory) != (present.type == FileType::directory) ||
         (wanted == FileType::directory && source);
}

bool has_kept_content(const Journal& journal, std::int64_t object, const std::string& path,
                      const Survey& survey) {
  try {
    return same_content(journal.content(object).get(), survey.open(path).get());
  } catch (const SystemError&) {
    return false;
  }
}

UndoPlan plan_undo(const Journal& journal, const UndoOptions& options, const Survey& survey,
                   RestoredStamps& stamps, const std::set<std::string>& passed) {
  UndoPlan plan;
  Examiner examiner(journal, options, survey, stamps);
  for (const auto& [path, change] : journal.paths()) {
    const bool again = options.force && journal.header().author == Author::run && !passed.contains(path);
    const bool is_refreshed_index = change.before.digest != 0 && !journal.may_differ(change);
    if (!is_selected(journal, options, path, change) || (change.step == UndoStep::done && !again) ||
        (!journal.may_differ(change) && !is_refreshed_index && change.step != UndoStep::begun))
      continue;
    auto task = examiner.task_for(path, change);
    // Tools keep changing their caches, and that must not stand in the way of the rest.
    if (task && (task->obstacle.empty() || !(change.is_in_cache || is_refreshed_index)))
      plan.emplace(path, std::move(*task));
  }
  spare_git_objects(plan, survey);
  for (auto& [path, task] : plan) {
    if (task.obstacle.empty()) task.obstacle = obstacle_around(plan, path, survey);
  }
  check_room(journal, plan);
  pair_moves(journal, options, plan);
  return plan;
}

std::vector<Survey::Step> steps_of(const Journal& journal, const UndoPlan& plan, const Survey& survey) {
  std::vector<Survey::Step> steps;
  for (const auto& [path, task] : plan) {
    if (!task.obstacle.empty()) continue;
    const FileState& before = task.change->before;
    Survey::Step step{path, before, "", ""};
    if (journal.has_content(before.object)) {
      step.real = journal.content_path(before.object);
    } else if (task.source) {
      step.real = survey.real(task.source->path);
      if (before.type == FileType::directory) step.carried = task.source->path;
    } else if (!task.is_vacated && before.type == task.present.type) {
      step.real = survey.real(path);
    }
    if (task.is_in_place()) step.mended = task.present;
    steps.push_back(std::move(step));
  }
  return steps;
}

}  // namespace sbx
