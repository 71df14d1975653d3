#include "platform/linux/undo/undo_recorder.hpp"

#include <fcntl.h>
#include <algorithm>
#include <csignal>
#include <ctime>
#include <thread>
#include <tuple>
#include <utility>
#include "platform/linux/kernel/pinned.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/files/undoable.hpp"
#include "policy/path.hpp"

namespace sbx {

namespace {

/// What stands at a path is written down once it has not been touched for so long.
constexpr std::chrono::milliseconds quiet{500};

}  // namespace

UndoRecorder::UndoRecorder(FileRules scope, const order::Launch& launch)
    : scope_(std::move(scope)), temporary_directory_(variable(launch.environment, "TMPDIR")) {
  if (launch.undo) tracker_.emplace(*launch.undo);
  // The clock that files' times come from.
  ::clock_gettime(CLOCK_REALTIME_COARSE, &started_);
  // It comes when someone opens a file in the moment in which a lease is held on it.
  set_signal_action(SIGIO, SIG_IGN);
}

bool UndoRecorder::covers(const std::string& path) const {
  return tracker_ && !path.empty() && scope_.decide(path, Access::write).allowed;
}

void UndoRecorder::guarded(const std::function<void()>& step) {
  if (!tracker_ || tracker_->has_stopped()) return;
  const int error = errno;
  try {
    step();
    tracker_->commit();
    if (tracker_->has_unsettled() && !std::exchange(has_settler_, true))
      std::thread([this] { settle_for_ever(); }).detach();
    if (tracker_->has_unsettled() && std::exchange(settler_waits_, false)) changed_.notify_one();
  } catch (const std::exception& failure) {
    tracker_->stop(failure.what());
  }
  errno = error;
}

/// A run may last for hours. What the user does to a file meanwhile must not pass for the run's work.
void UndoRecorder::settle_for_ever() {
  constexpr std::chrono::milliseconds longest_pause{8000};
  const auto has_news = [this] { return !settler_waits_; };
  for (auto pause = quiet;;) {
    std::this_thread::sleep_for(quiet);
    std::unique_lock lock(mutex_);
    guarded([&] { tracker_->settle(ChangeTracker::Clock::now() - quiet, true); });
    settler_waits_ = tracker_->has_stopped() || !tracker_->has_unsettled();
    if (tracker_->has_stopped() || !tracker_->has_open_files()) changed_.wait(lock, has_news);
    // Nothing tells of a file's closing. An idle job that holds its log open is looked at ever more seldom.
    pause = changed_.wait_for(lock, pause, has_news) ? quiet : std::min(2 * pause, longest_pause);
  }
}

/// Null if there is nothing to keep of it.
ChangeTracker::Object* UndoRecorder::note(const Pinned& file) {
  const bool is_covered = covers(file.path);
  if (file.path.empty() || (!is_covered && file.status.st_nlink < 2)) return nullptr;
  const auto seen = sight(AT_FDCWD, file.path);
  // Reached through a descriptor, it may have lost that name.
  if (!seen || !same_file(seen->status, file.status)) return nullptr;
  ChangeTracker::Object* object =
      is_covered ? &tracker_->note(file.path, *seen, AT_FDCWD, file.path) : tracker_->known(*seen);
  if (object != nullptr) tracker_->touch_names(*object);
  return object;
}

long UndoRecorder::write(const Pinned& file, const Act& act) {
  if (!tracker_ || !S_ISREG(file.status.st_mode)) return act();
  std::unique_lock lock(mutex_);
  guarded([&] {
    // Not by its path, which another run may have led to a denied file by now.
    if (ChangeTracker::Object* object = note(file)) tracker_->keep(*object, file.fd.get(), "");
  });
  // An open may wait long for a lease, which must hold up no other call.
  lock.unlock();
  const auto before = ChangeTracker::Clock::now();
  const long result = act();
  if (ChangeTracker::Clock::now() - before < quiet / 2) return result;
  lock.lock();
  guarded([&] { note(file); });
  return result;
}

long UndoRecorder::alter(const Pinned& file, const Act& act) {
  const std::scoped_lock lock(mutex_);
  guarded([&] { note(file); });
  return act();
}

long UndoRecorder::create(const Entry& entry, const Act& act) {
  const std::scoped_lock lock(mutex_);
  const long result = act();
  if (result < 0 || !covers(entry.path)) return result;
  guarded([&] {
    tracker_->note_arrival(entry.path);
    if (const auto seen = sight(entry.directory.get(), entry.name)) tracker_->add_new(*seen);
  });
  return result;
}

long UndoRecorder::replace(const Entry& entry, const Act& act) {
  const std::scoped_lock lock(mutex_);
  std::optional<Sighting> replaced;
  guarded([&] { replaced = note_replaced(entry); });
  const long result = act();
  if (result < 0 || !covers(entry.path)) return result;
  guarded([&] {
    if (replaced) tracker_->note_unlinked(*replaced);
    tracker_->note_arrival(entry.path);
    if (const auto seen = sight(entry.directory.get(), entry.name)) tracker_->add_new(*seen);
  });
  return result;
}

long UndoRecorder::link(const Pinned& file, const Entry& entry, const Act& act) {
  if (file.status.st_nlink == 0) return create(entry, act);
  const std::scoped_lock lock(mutex_);
  const long result = act();
  if (result < 0) return result;
  guarded([&] {
    // A write through the new name will change what the old one shows.
    note(file);
    const auto seen = covers(entry.path) ? sight(entry.directory.get(), entry.name) : std::nullopt;
    if (!seen) return;
    if (tracker_->known(*seen) == nullptr) tracker_->add_new(*seen);
    tracker_->note_arrival(entry.path);
    tracker_->note(entry.path, *seen, entry.directory.get(), entry.name);
  });
  return result;
}

long UndoRecorder::remove(const Entry& entry, bool is_plain, const Act& act) {
  if (entry.is_fixed() || !covers(entry.path)) return act();
  const std::scoped_lock lock(mutex_);
  std::optional<Sighting> seen;
  bool taken = false;
  guarded([&] {
    const int directory = entry.directory.get();
    seen = sight(directory, entry.name);
    if (!seen) return;
    ChangeTracker::Object& object = tracker_->note(entry.path, *seen, directory, entry.name);
    if (!is_plain) return;
    taken = tracker_->take(object, directory, entry.name, *seen);
    tracker_->keep(object, directory, entry.name);
  });
  const long result = taken ? 0 : act();
  if (result < 0 || !seen) return result;
  guarded([&] {
    tracker_->note_departure(entry.path);
    tracker_->note_unlinked(*seen);
  });
  return result;
}

std::optional<Sighting> UndoRecorder::note_replaced(const Entry& entry) {
  const auto seen = covers(entry.path) ? sight(entry.directory.get(), entry.name) : std::nullopt;
  if (seen)
    tracker_->keep(tracker_->note(entry.path, *seen, entry.directory.get(), entry.name),
                   entry.directory.get(), entry.name);
  return seen;
}

/// Undo must move such a file back. To remove it, as one that the run has made, would lose it.
bool UndoRecorder::is_brought_in(const std::string& path, const Sighting& seen) const {
  const timespec& changed = seen.status.st_ctim;
  return std::tie(changed.tv_sec, changed.tv_nsec) < std::tie(started_.tv_sec, started_.tv_nsec) &&
         (temporary_directory_.empty() || !is_within(path, temporary_directory_));
}

void UndoRecorder::note_tree(const std::string& path, const std::string& destination,
                             std::vector<Carried>& carried) {
  std::vector<std::pair<std::string, std::string>> pending{{path, destination}};
  while (!pending.empty()) {
    const auto [from, to] = std::move(pending.back());
    pending.pop_back();
    bool is_noted = covers(from);
    if (!is_noted && !covers(to) && !scope_.at(from).may_hold(Effect::allow, Access::write)) continue;
    const auto seen = sight(AT_FDCWD, from);
    if (!seen) continue;
    if (carried.size() >= ChangeTracker::max_paths)
      throw SystemError(E2BIG, "the run moved more than 250,000 paths");
    is_noted = is_noted || (covers(to) && is_brought_in(from, *seen));
    carried.push_back({from, to, *seen, is_noted});
    ChangeTracker::Object* object = is_noted ? &tracker_->note(from, *seen, AT_FDCWD, from) : nullptr;
    // What leaves for a temporary directory is as good as removed.
    if (object != nullptr && !covers(to)) tracker_->keep(*object, AT_FDCWD, from);
    if (!S_ISDIR(seen->status.st_mode)) continue;
    const auto entries = try_list_directory(AT_FDCWD, from);
    if (!entries || ::faccessat(AT_FDCWD, from.c_str(), X_OK, AT_EACCESS) != 0) {
      tracker_->gap("a directory that cannot be listed was moved: " + from);
      continue;
    }
    for (const DirectoryEntry& entry : *entries)
      pending.emplace_back(child_path(from, entry.name), child_path(to, entry.name));
  }
}

long UndoRecorder::move(const Entry& from, const Entry& to, bool exchange, const Act& act) {
  if (from.is_fixed() || to.is_fixed()) return act();
  const std::scoped_lock lock(mutex_);
  std::vector<Carried> carried;
  std::optional<Sighting> replaced;
  guarded([&] {
    // From one name of a file to another, a rename does nothing.
    const auto source = from.status();
    if (const auto target = to.status(); source && target && same_file(*source, *target)) return;
    note_tree(from.path, to.path, carried);
    if (exchange) return note_tree(to.path, from.path, carried);
    replaced = note_replaced(to);
  });
  const long result = act();
  if (result < 0) return result;
  guarded([&] {
    if (replaced) tracker_->note_unlinked(*replaced);
    // A link may take a directory's place, and what lies behind it is not at these paths.
    for (const Carried& one : carried) {
      if (one.is_noted) tracker_->note_departure(one.source);
    }
    for (const Carried& one : carried) {
      if (!covers(one.destination)) continue;
      if (!one.is_noted && tracker_->known(one.seen) == nullptr) tracker_->add_new(one.seen);
      tracker_->note_arrival(one.destination);
      tracker_->note(one.destination, one.seen, AT_FDCWD, one.destination);
    }
  });
  return result;
}

void UndoRecorder::look_around() {
  const std::scoped_lock lock(mutex_);
  guarded([&] { tracker_->settle(ChangeTracker::Clock::time_point::max(), true); });
}

Undoable UndoRecorder::seal(bool processes_left) {
  if (!tracker_) return Undoable::off;
  const std::scoped_lock lock(mutex_);
  guarded([&] { tracker_->settle(ChangeTracker::Clock::time_point::max(), processes_left); });
  if (!processes_left) tracker_->unlock();
  return tracker_->reach();
}

}  // namespace sbx
