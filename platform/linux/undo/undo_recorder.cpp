#include "platform/linux/undo/undo_recorder.hpp"

#include <algorithm>
#include <csignal>
#include <memory>
#include <thread>

#include "platform/posix/signal_pipe.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"

namespace sbx {

namespace {

/// What stands at a path is written down once it has not been touched for so long.
constexpr std::chrono::milliseconds quiet{50};

}  // namespace

UndoRecorder::UndoRecorder(FileRules scope, const order::Launch& launch, int file_marks)
    : scope_(std::move(scope)),
      temporary_directory_(variable(launch.environment, "TMPDIR")),
      is_on_(launch.undo),
      session_(launch.undo ? "made in " + launch.undo->header.session : ""),
      marks_(file_marks),
      journal_(launch.undo.value_or(UndoOrder())),
      tracker_(journal_, marks_, [this](const std::string& path) { return is_in_cache(path); }) {
  // The clock that files' times come from.
  ::clock_gettime(CLOCK_REALTIME_COARSE, &started_);
  // It comes when someone opens a file in the moment in which a lease is held on it.
  set_signal_action(SIGIO, SIG_IGN);
}

UndoRecorder::Coverage UndoRecorder::coverage(const std::string& path) const {
  if (!is_on_ || path.empty()) return Coverage::none;
  const Decision decision = scope_.decide(path, Access::write);
  if (!decision.allowed) return Coverage::none;
  return decision.rule->origin.empty() ? Coverage::all : Coverage::users_files;
}

bool UndoRecorder::is_in_cache(const std::string& path) const {
  const Decision decision = scope_.decide(path, Access::write);
  return decision.allowed && decision.rule->origin == caches_origin;
}

bool UndoRecorder::covers(const std::string& path, const std::optional<Sighting>& seen) {
  tracker_.approach(path);
  const Coverage wanted = coverage(path);
  if (wanted != Coverage::users_files) return wanted == Coverage::all;
  return tracker_.has_noted(path) || (seen && marks_.get(mark_key(seen->identity, session_)) == 0);
}

void UndoRecorder::guarded(const std::function<void()>& step) {
  if (!is_on_ || has_stopped_) return;
  const int error = errno;
  try {
    step();
    journal_.commit();
    if (tracker_.is_full()) throw SystemError(E2BIG, "the run changed more than 250,000 paths");
    if (journal_.is_full()) throw SystemError(E2BIG, "the run's journal has reached 256 MiB");
    if (tracker_.has_unsettled() && !std::exchange(has_settler_, true))
      std::thread([this] { settle_for_ever(); }).detach();
    if (tracker_.has_unsettled() && std::exchange(settler_waits_, false)) changed_.notify_one();
  } catch (const std::exception& failure) {
    has_stopped_ = true;
    journal_.last_gap(failure.what());
    try {
      tracker_.settle(ChangeTracker::Clock::time_point::max(), false);
      if (journal_.folder.is_open()) journal_.commit();
    } catch (const SystemError&) {
      // The run's result still tells of the gap.
      errno = error;
    }
  }
  errno = error;
}

/// A run may last for hours. What the user does to a file meanwhile must not pass for the run's work.
void UndoRecorder::settle_for_ever() {
  constexpr std::chrono::milliseconds longest_pause{2000};
  const auto has_news = [this] { return !settler_waits_; };
  for (auto pause = quiet;;) {
    std::this_thread::sleep_for(quiet);
    std::unique_lock lock(mutex_);
    guarded([&] { tracker_.settle(ChangeTracker::Clock::now() - quiet, true); });
    settler_waits_ = has_stopped_ || !tracker_.has_unsettled();
    if (has_stopped_ || !tracker_.has_open_files()) changed_.wait(lock, has_news);
    // Nothing tells of a file's closing. An idle job that holds its log open is looked at ever more seldom.
    pause = changed_.wait_for(lock, pause, has_news) ? quiet : std::min(2 * pause, longest_pause);
  }
}

UndoRecorder::Object* UndoRecorder::note(const Pinned& file, std::optional<Sighting>& seen) {
  if (file.path.empty() || (coverage(file.path) == Coverage::none && file.status.st_nlink < 2))
    return nullptr;
  seen = sight(AT_FDCWD, file.path);
  // Reached through a descriptor, it may have lost that name.
  if (!seen || !same_file(seen->status, file.status)) return nullptr;
  Object* object =
      covers(file.path, seen) ? &tracker_.note(file.path, *seen, AT_FDCWD, file.path) : tracker_.known(*seen);
  if (object != nullptr) tracker_.touch_names(*object, true);
  return object;
}

long UndoRecorder::write(const Pinned& file, int flags, const Act& act) {
  if (!is_on_ || !S_ISREG(file.status.st_mode)) return act();
  std::unique_lock lock(mutex_);
  std::optional<Sighting> seen;
  guarded([&] {
    Object* object = note(file, seen);
    if (object == nullptr || !seen) return;
    tracker_.note_writing(*object, *seen, file.path);
    // Not by its path, which another run may have led to a denied file by now.
    const KeptContents::File kept{object->original, file.path, file.fd.get(), ""};
    if ((flags & (O_ACCMODE | O_APPEND | O_TRUNC)) != (O_WRONLY | O_APPEND))
      return contents_.copy(kept, (flags & O_TRUNC) != 0);
    contents_.keep_length(kept);
    if (contents_.is_length(object->original.object)) relies_on_appending_ = true;
  });
  // An open may wait long for a lease, which must hold up no other call.
  ++opening_;
  lock.unlock();
  const auto before = ChangeTracker::Clock::now();
  const long result = act();
  const bool was_slow = ChangeTracker::Clock::now() - before >= quiet / 2;
  const int error = errno;
  lock.lock();
  if (--opening_ == 0) opened_.notify_all();
  if (was_slow) guarded([&] { note(file, seen); });
  errno = error;
  return result;
}

void UndoRecorder::end_appending(int file) {
  const std::scoped_lock lock(mutex_);
  guarded([&] {
    note_open_files();
    for (const auto& [original, last_known] : contents_.lengths()) {
      if (file < 0) {
        contents_.copy({original, last_known, AT_FDCWD, tracker_.path_of(original, last_known)}, false);
      } else if (status_of(file).st_ino == original.inode) {
        contents_.copy({original, last_known, file, ""}, false);
      }
    }
    relies_on_appending_ = !contents_.lengths().empty();
  });
}

long UndoRecorder::alter(const Pinned& file, const Act& act) {
  const std::scoped_lock lock(mutex_);
  std::optional<Sighting> seen;
  // Tools touch the entries of their caches to mark them as used.
  guarded([&] {
    if (!is_in_cache(file.path) || tracker_.has_noted(file.path)) note(file, seen);
  });
  return act();
}

/// The path has been approached.
void UndoRecorder::note_new(const Entry& entry) {
  const Coverage wanted = coverage(entry.path);
  const auto seen = wanted == Coverage::none ? std::nullopt : sight(entry.directory.get(), entry.name);
  if (seen && wanted == Coverage::users_files) marks_.set(mark_key(seen->identity, session_), 1);
  if (wanted != Coverage::all && !tracker_.has_noted(entry.path)) return;
  tracker_.note_arrival(entry.path);
  seen ? tracker_.add_new(*seen) : tracker_.note_departure(entry.path);
}

long UndoRecorder::create(const Entry& entry, const Act& act) {
  const std::scoped_lock lock(mutex_);
  guarded([&] { tracker_.approach(entry.path); });
  const long result = act();
  if (result >= 0) guarded([&] { note_new(entry); });
  return result;
}

/// Notes what stands at a name that it is about to lose. Nothing if that is not kept.
std::optional<Sighting> UndoRecorder::note_doomed(const Entry& entry) {
  const auto seen =
      coverage(entry.path) == Coverage::none ? std::nullopt : sight(entry.directory.get(), entry.name);
  if (!covers(entry.path, seen) || !seen) return std::nullopt;
  tracker_.note(entry.path, *seen, entry.directory.get(), entry.name);
  return seen;
}

long UndoRecorder::replace(const Entry& entry, const Act& act) {
  const std::scoped_lock lock(mutex_);
  std::optional<Sighting> replaced;
  guarded([&] {
    replaced = note_doomed(entry);
    if (replaced)
      contents_.copy({tracker_.known(*replaced)->original, entry.path, entry.directory.get(), entry.name},
                     true);
  });
  const long result = act();
  if (result < 0) return result;
  guarded([&] {
    if (replaced) tracker_.note_unlinked(*replaced);
    note_new(entry);
  });
  return result;
}

long UndoRecorder::link(const Pinned& file, const Entry& entry, const Act& act) {
  if (file.status.st_nlink == 0) return create(entry, act);
  const std::scoped_lock lock(mutex_);
  std::optional<Sighting> seen;
  guarded([&] {
    tracker_.approach(entry.path);
    // A write through the new name will change what the old one shows.
    if (!is_in_cache(file.path)) note(file, seen);
  });
  const long result = act();
  if (result < 0) return result;
  guarded([&] {
    if (Object* object = seen ? tracker_.known(*seen) : nullptr;
        object != nullptr && !contains(object->names, file.path))
      object->names.push_back(file.path);
    seen = covers(entry.path, std::nullopt) ? sight(entry.directory.get(), entry.name) : std::nullopt;
    if (!seen) return;
    if (tracker_.known(*seen) == nullptr) tracker_.add_new(*seen);
    tracker_.note_arrival(entry.path);
    tracker_.note(entry.path, *seen, entry.directory.get(), entry.name);
  });
  return result;
}

long UndoRecorder::remove(const Entry& entry, bool is_plain, const Act& act) {
  if (entry.is_fixed() || coverage(entry.path) == Coverage::none) return act();
  const std::scoped_lock lock(mutex_);
  std::optional<Sighting> seen;
  bool taken = false;
  guarded([&] {
    seen = note_doomed(entry);
    if (!seen || !is_plain) return;
    const KeptContents::File file{tracker_.known(*seen)->original, entry.path, entry.directory.get(),
                                  entry.name};
    taken = contents_.take(file, seen->status, Adding::move);
    contents_.copy(file, true);
  });
  const long result = taken ? 0 : act();
  if (result < 0 || !seen) return result;
  guarded([&] {
    tracker_.note_departure(entry.path);
    tracker_.note_unlinked(*seen);
  });
  return result;
}

void UndoRecorder::look_around() {
  const std::scoped_lock lock(mutex_);
  guarded([&] { tracker_.settle(ChangeTracker::Clock::time_point::max(), true); });
}

Undoable UndoRecorder::close_step(bool has_writers) {
  guarded([&] {
    tracker_.settle(ChangeTracker::Clock::time_point::max(), has_writers);
    if (!has_writers) contents_.drop_needless();
  });
  if (journal_.has_gaps() || !contents_.losses().empty()) return Undoable::partly;
  return tracker_.has_changes([&](std::int64_t object) { return contents_.has(object); })
             ? Undoable::whole
             : Undoable::unchanged;
}

void UndoRecorder::seal(report::Exited& exited) {
  if (!is_on_) return;
  const bool is_over = exited.left_running == 0;
  const std::scoped_lock lock(mutex_);
  const Undoable last = close_step(!is_over);
  exited.unkept = contents_.losses();
  exited.undo = earlier_steps_ == Undoable::partly || last == Undoable::unchanged ? earlier_steps_ : last;
  if (is_over && last == Undoable::unchanged) journal_.folder.discard();
  if (is_over) journal_.folder.unlock();
}

/// No call will tell of writes through descriptors that are open already.
void UndoRecorder::note_open_files() {
  for (const auto& [path, only_appends] : std::exchange(left_open_, {})) {
    const Fd folder = try_enter_without_links(parent_path(path));
    const std::string name(base_name(path));
    const auto seen = folder ? sight(folder.get(), name) : std::nullopt;
    if (!seen || !S_ISREG(seen->status.st_mode) || use_of(folder.get(), name, Access::write) != Use::some)
      continue;
    const KeptContents::File kept{tracker_.note(path, *seen, folder.get(), name).original, path, folder.get(),
                                  name};
    only_appends ? contents_.keep_length(kept) : contents_.copy(kept, false);
  }
  relies_on_appending_ = !contents_.lengths().empty();
}

void UndoRecorder::next_step(const order::NextStep& step) {
  std::unique_lock lock(mutex_);
  // An open that is under way must change its file in the step that has kept it. So that step may go on.
  if (!is_on_ || !opened_.wait_for(lock, std::chrono::seconds(1), [this] { return opening_ == 0; })) return;
  Undoable closed = close_step(true);
  for (const std::string& path : tracker_.open_files()) left_open_[path] = false;
  for (const auto& [original, path] : contents_.lengths()) {
    if (left_open_.contains(path)) left_open_[path] = true;
  }
  if (!tracker_.has_open_files()) closed = close_step(false);
  if (closed == Undoable::unchanged) journal_.folder.discard();
  if (closed != Undoable::unchanged && earlier_steps_ != Undoable::partly) earlier_steps_ = closed;
  journal_ = JournalWriter(step.undo);
  // These two refer to the journal, so they cannot be assigned.
  std::destroy_at(&contents_);
  std::construct_at(&contents_, journal_);
  std::destroy_at(&tracker_);
  std::construct_at(&tracker_, journal_, marks_,
                    [this](const std::string& path) { return is_in_cache(path); });
  ::clock_gettime(CLOCK_REALTIME_COARSE, &started_);
  has_stopped_ = false;
  // A step that is idle takes note of open files only once one of them could lose its old bytes.
  relies_on_appending_ = std::ranges::any_of(left_open_, [](const auto& entry) { return entry.second; });
  if (!step.is_idle) guarded([&] { note_open_files(); });
}

}  // namespace sbx
