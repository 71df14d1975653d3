#include "platform/linux/undo/keeper.hpp"

#include <fcntl.h>
#include <algorithm>
#include <csignal>
#include <ctime>
#include <thread>
#include <tuple>
#include <utility>
#include "platform/linux/gate/lookup.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "policy/path.hpp"

namespace sbx {

namespace {

/// What stands at a path is written down once it has not been touched for so long.
constexpr std::chrono::milliseconds quiet{500};

}  // namespace

Keeper::Keeper(FileRules scope, const order::Launch& launch)
    : scope_(std::move(scope)), temporary_directory_(variable(launch.environment, "TMPDIR")) {
  if (launch.undo) notebook_.emplace(*launch.undo);
  // The clock that files' times come from.
  ::clock_gettime(CLOCK_REALTIME_COARSE, &started_);
  // It comes when someone opens a file in the moment in which a lease is held on it.
  set_signal_action(SIGIO, SIG_IGN);
}

bool Keeper::covers(const std::string& path) const {
  return notebook_ && !path.empty() && scope_.decide(path, Access::write).allowed;
}

void Keeper::guarded(const std::function<void()>& step) {
  if (!notebook_ || notebook_->has_stopped()) return;
  const int error = errno;
  try {
    step();
    notebook_->commit();
    if (notebook_->has_unsettled() && !std::exchange(has_settler_, true))
      std::thread([this] { settle_for_ever(); }).detach();
    if (notebook_->has_unsettled() && std::exchange(settler_waits_, false)) changed_.notify_one();
  } catch (const std::exception& failure) {
    notebook_->stop(failure.what());
  }
  errno = error;
}

/// A run may last for hours. What the user does to a file meanwhile must not pass for the run's work.
void Keeper::settle_for_ever() {
  constexpr std::chrono::milliseconds longest_pause{8000};
  const auto has_news = [this] { return !settler_waits_; };
  for (auto pause = quiet;;) {
    std::this_thread::sleep_for(quiet);
    std::unique_lock lock(mutex_);
    guarded([&] { notebook_->settle(Notebook::Clock::now() - quiet, true); });
    settler_waits_ = notebook_->has_stopped() || !notebook_->has_unsettled();
    if (notebook_->has_stopped() || !notebook_->has_open_files()) changed_.wait(lock, has_news);
    // Nothing tells of a file's closing. An idle job that holds its log open is looked at ever more seldom.
    pause = changed_.wait_for(lock, pause, has_news) ? quiet : std::min(2 * pause, longest_pause);
  }
}

/// Null if there is nothing to keep of it.
Notebook::Object* Keeper::note(const Pinned& file) {
  const bool is_covered = covers(file.path);
  if (file.path.empty() || (!is_covered && file.status.st_nlink < 2)) return nullptr;
  const auto seen = sight(AT_FDCWD, file.path);
  // Reached through a descriptor, it may have lost that name.
  if (!seen || !same_file(seen->status, file.status)) return nullptr;
  Notebook::Object* object =
      is_covered ? &notebook_->note(file.path, *seen, AT_FDCWD, file.path) : notebook_->known(*seen);
  if (object != nullptr) notebook_->touch_names(*object);
  return object;
}

long Keeper::write(const Pinned& file, const Act& act) {
  if (!notebook_ || !S_ISREG(file.status.st_mode)) return act();
  std::unique_lock lock(mutex_);
  guarded([&] {
    // Not by its path, which another run may have led to a denied file by now.
    if (Notebook::Object* object = note(file)) notebook_->keep(*object, file.fd.get(), "");
  });
  // An open may wait long for a lease, which must hold up no other call.
  lock.unlock();
  const auto before = Notebook::Clock::now();
  const long result = act();
  if (Notebook::Clock::now() - before < quiet / 2) return result;
  lock.lock();
  guarded([&] { note(file); });
  return result;
}

long Keeper::alter(const Pinned& file, const Act& act) {
  const std::scoped_lock lock(mutex_);
  guarded([&] { note(file); });
  return act();
}

long Keeper::create(const Entry& entry, const Act& act) {
  const std::scoped_lock lock(mutex_);
  const long result = act();
  if (result < 0 || !covers(entry.path)) return result;
  guarded([&] {
    notebook_->note_arrival(entry.path);
    if (const auto seen = sight(entry.directory.get(), entry.name)) notebook_->add_new(*seen);
  });
  return result;
}

long Keeper::link(const Pinned& file, const Entry& entry, const Act& act) {
  if (file.status.st_nlink == 0) return create(entry, act);
  const std::scoped_lock lock(mutex_);
  const long result = act();
  if (result < 0) return result;
  guarded([&] {
    // A write through the new name will change what the old one shows.
    note(file);
    const auto seen = covers(entry.path) ? sight(entry.directory.get(), entry.name) : std::nullopt;
    if (!seen) return;
    if (notebook_->known(*seen) == nullptr) notebook_->add_new(*seen);
    notebook_->note_arrival(entry.path);
    notebook_->note(entry.path, *seen, entry.directory.get(), entry.name);
  });
  return result;
}

long Keeper::remove(const Entry& entry, bool is_plain, const Act& act) {
  if (entry.is_fixed() || !covers(entry.path)) return act();
  const std::scoped_lock lock(mutex_);
  std::optional<Sighting> seen;
  bool taken = false;
  guarded([&] {
    const int directory = entry.directory.get();
    seen = sight(directory, entry.name);
    if (!seen) return;
    Notebook::Object& object = notebook_->note(entry.path, *seen, directory, entry.name);
    if (!is_plain) return;
    taken = notebook_->take(object, directory, entry.name, *seen);
    notebook_->keep(object, directory, entry.name);
  });
  const long result = taken ? 0 : act();
  if (result < 0 || !seen) return result;
  guarded([&] {
    notebook_->note_departure(entry.path);
    notebook_->note_unlinked(*seen);
  });
  return result;
}

std::optional<Sighting> Keeper::note_replaced(const Entry& entry) {
  const auto seen = covers(entry.path) ? sight(entry.directory.get(), entry.name) : std::nullopt;
  if (seen)
    notebook_->keep(notebook_->note(entry.path, *seen, entry.directory.get(), entry.name),
                    entry.directory.get(), entry.name);
  return seen;
}

/// Undo must move such a file back. To remove it, as one that the run has made, would lose it.
bool Keeper::is_brought_in(const std::string& path, const Sighting& seen) const {
  const timespec& changed = seen.status.st_ctim;
  return std::tie(changed.tv_sec, changed.tv_nsec) < std::tie(started_.tv_sec, started_.tv_nsec) &&
         (temporary_directory_.empty() || !is_within(path, temporary_directory_));
}

void Keeper::note_tree(const std::string& path, const std::string& destination,
                       std::vector<Carried>& carried) {
  std::vector<std::pair<std::string, std::string>> pending{{path, destination}};
  while (!pending.empty()) {
    const auto [from, to] = std::move(pending.back());
    pending.pop_back();
    bool is_noted = covers(from);
    if (!is_noted && !covers(to) && !scope_.at(from).may_hold(Effect::allow, Access::write)) continue;
    const auto seen = sight(AT_FDCWD, from);
    if (!seen) continue;
    if (carried.size() >= Notebook::max_paths)
      throw SystemError(E2BIG, "the run moved more than 250,000 paths");
    is_noted = is_noted || (covers(to) && is_brought_in(from, *seen));
    carried.push_back({from, to, *seen, is_noted});
    Notebook::Object* object = is_noted ? &notebook_->note(from, *seen, AT_FDCWD, from) : nullptr;
    // What leaves for a temporary directory is as good as removed.
    if (object != nullptr && !covers(to)) notebook_->keep(*object, AT_FDCWD, from);
    if (!S_ISDIR(seen->status.st_mode)) continue;
    const auto entries = try_list_directory(AT_FDCWD, from);
    if (!entries || ::faccessat(AT_FDCWD, from.c_str(), X_OK, AT_EACCESS) != 0) {
      notebook_->gap("a directory that cannot be listed was moved: " + from);
      continue;
    }
    for (const DirectoryEntry& entry : *entries)
      pending.emplace_back(child_path(from, entry.name), child_path(to, entry.name));
  }
}

long Keeper::move(const Entry& from, const Entry& to, bool exchange, const Act& act) {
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
    if (replaced) notebook_->note_unlinked(*replaced);
    // A link may take a directory's place, and what lies behind it is not at these paths.
    for (const Carried& one : carried) {
      if (one.is_noted) notebook_->note_departure(one.source);
    }
    for (const Carried& one : carried) {
      if (!covers(one.destination)) continue;
      if (!one.is_noted && notebook_->known(one.seen) == nullptr) notebook_->add_new(one.seen);
      notebook_->note_arrival(one.destination);
      notebook_->note(one.destination, one.seen, AT_FDCWD, one.destination);
    }
  });
  return result;
}

void Keeper::look_around() {
  const std::scoped_lock lock(mutex_);
  guarded([&] { notebook_->settle(Notebook::Clock::time_point::max(), true); });
}

Undoable Keeper::seal(bool processes_left) {
  if (!notebook_) return Undoable::off;
  const std::scoped_lock lock(mutex_);
  guarded([&] { notebook_->settle(Notebook::Clock::time_point::max(), processes_left); });
  if (!processes_left) notebook_->unlock();
  return notebook_->reach();
}

}  // namespace sbx
