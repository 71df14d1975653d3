// The part of `UndoRecorder` that follows a rename, and with it all that lies below a moved folder.

#include <tuple>

#include "platform/linux/undo/undo_recorder.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"

namespace sbx {

/// Undo must move such a file back. To remove it, as one that the run has made, would lose it.
bool UndoRecorder::is_brought_in(const std::string& path, const Sighting& seen) const {
  const timespec& changed = seen.status.st_ctim;
  return std::tie(changed.tv_sec, changed.tv_nsec) < std::tie(started_.tv_sec, started_.tv_nsec) &&
         (temporary_directory_.empty() || !is_within(path, temporary_directory_));
}

namespace {

void require_room(std::size_t moved) {
  if (moved >= ChangeTracker::max_paths) throw SystemError(E2BIG, "the run moved more than 250,000 paths");
}

}  // namespace

void UndoRecorder::note_tree(const std::string& path, const std::string& destination, bool may_carry,
                             std::vector<Carried>& carried) {
  std::vector<std::pair<std::string, std::string>> pending{{path, destination}};
  while (!pending.empty()) {
    const auto [from, to] = std::move(pending.back());
    pending.pop_back();
    const Coverage there = coverage(to);
    if (there == Coverage::none && coverage(from) == Coverage::none &&
        !scope_.at(from).may_hold(Effect::allow, Access::write))
      continue;
    const auto seen = sight(AT_FDCWD, from);
    if (!seen) continue;
    require_room(carried.size());
    const bool is_covered = covers(from, seen);
    const bool is_followed =
        covers(to, std::nullopt) || (is_covered && there == Coverage::users_files && coverage(from) == there);
    const bool is_noted = is_covered || (is_followed && is_brought_in(from, *seen));
    carried.push_back({from, to, *seen, is_noted, is_followed});
    Object* object = is_noted ? &tracker_.note(from, *seen, AT_FDCWD, from) : nullptr;
    // What leaves for a temporary directory is as good as removed.
    if (object != nullptr && !is_followed) contents_.copy({object->original, from, AT_FDCWD, from}, true);
    if (!S_ISDIR(seen->status.st_mode)) continue;
    if (object != nullptr && may_carry && is_covered && is_followed &&
        tracker_.may_carry(*object, from, to)) {
      carried.back().is_tree = true;
      continue;
    }
    // If either is a tree, it is one no longer.
    tracker_.approach(from + "/");
    tracker_.approach(to + "/");
    const auto entries = try_list_directory(AT_FDCWD, from);
    if (!entries || ::faccessat(AT_FDCWD, from.c_str(), X_OK, AT_EACCESS) != 0) {
      if (is_noted || is_followed) journal_.gap("a directory that cannot be listed was moved: " + from);
      continue;
    }
    for (const DirectoryEntry& entry : *entries)
      pending.emplace_back(child_path(from, entry.name), child_path(to, entry.name));
  }
}

void UndoRecorder::note_moved(const std::vector<Carried>& carried) {
  // A link may take a directory's place, and what lies behind it is not at these paths.
  for (const Carried& one : carried) {
    if (one.is_noted) tracker_.note_departure(one.source);
  }
  for (const Carried& one : carried) {
    if (!one.is_followed) {
      marks_.set(mark_key(one.seen.identity, session_), 1);
      continue;
    }
    if (!one.is_noted && tracker_.known(one.seen) == nullptr) tracker_.add_new(one.seen);
    tracker_.note_arrival(one.destination);
    Object& object = tracker_.note(one.destination, one.seen, AT_FDCWD, one.destination);
    tracker_.touch_names(object, false);
    if (one.is_tree) tracker_.carry(object, one.destination);
  }
}

long UndoRecorder::move(const Entry& from, const Entry& to, bool exchange, const Act& act) {
  if (from.is_fixed() || to.is_fixed()) return act();
  const std::scoped_lock lock(mutex_);
  std::vector<Carried> carried;
  std::optional<Sighting> replaced;
  bool taken = false;
  guarded([&] {
    // From one name of a file to another, a rename does nothing.
    const auto source = from.status();
    if (const auto target = to.status(); source && target && same_file(*source, *target)) return;
    if (!exchange) replaced = note_doomed(to);
    note_tree(from.path, to.path, !exchange, carried);
    if (exchange) note_tree(to.path, from.path, false, carried);
    if (!replaced) return;
    const KeptContents::File file{tracker_.known(*replaced)->original, to.path, to.directory.get(), to.name};
    taken = contents_.take(file, replaced->status, Adding::link);
    contents_.copy(file, true);
  });
  const long result = act();
  guarded([&] {
    if (result < 0 && taken) contents_.give_back(tracker_.known(*replaced)->original.object);
    if (result < 0) return;
    if (replaced) tracker_.note_unlinked(*replaced);
    note_moved(carried);
  });
  return result;
}

}  // namespace sbx
