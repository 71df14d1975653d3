#include "platform/linux/undo/change_tracker.hpp"

#include "platform/posix/system_error.hpp"
#include "platform/undo/file_state.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {

namespace {

/// No call takes such a path, so no undo could reach it.
bool is_too_long(const std::string& path) { return path.size() >= PATH_MAX; }

}  // namespace

std::uint64_t mark_key(const FileId& file, std::string_view about) {
  return stable_hash(std::string(reinterpret_cast<const char*>(file.data()), sizeof file).append(about));
}

ChangeTracker::Object* ChangeTracker::known(const Sighting& seen) {
  const auto found = objects_.find(seen.identity);
  return found == objects_.end() ? nullptr : &found->second;
}

ChangeTracker::Noted& ChangeTracker::touch(const std::string& path, const FileState& before) {
  const auto [entry, is_first] = paths_.try_emplace(path);
  Noted& noted = entry->second;
  if (is_first) {
    noted.before = before;
    if (is_too_long(path)) {
      journal_.gap("a path of over 4,095 bytes was changed");
    } else {
      journal_.add(journal::Before{path, before, is_in_cache_(path)});
    }
  }
  noted.is_gone = false;
  noted.touched = Clock::now();
  if (!std::exchange(noted.is_queued, true)) unsettled_.push_back(&*entry);
  return noted;
}

void ChangeTracker::share(const std::string& path, Noted& noted) {
  if (!std::exchange(noted.is_shared, true)) journal_.add(journal::Shared{path});
}

ChangeTracker::Object& ChangeTracker::note(const std::string& path, const Sighting& seen, int directory,
                                           const std::string& name) {
  Object* object = known(seen);
  if (object == nullptr) {
    FileState original = state_of(seen.status, directory, name);
    original.object = ++last_object_;
    if (base_name(path) == "index") add_digest(path, original);
    object = &(objects_[seen.identity] = {std::move(original)});
    if (S_ISDIR(seen.status.st_mode)) object->home = path;
  }
  if (S_ISREG(seen.status.st_mode) && seen.status.st_nlink > 1 && !contains(object->names, path))
    object->names.push_back(path);
  if (const auto entry = paths_.find(path); entry != paths_.end() && S_ISREG(seen.status.st_mode)) {
    Noted& noted = entry->second;
    if (!noted.is_queued && !noted.is_written && noted.told &&
        !noted.told->looks_like(state_of(seen.status, directory, name)))
      share(path, noted);
  }
  touch(path, object->original);
  return *object;
}

void ChangeTracker::add_new(const Sighting& seen) {
  objects_[seen.identity] = {.original = {}, .is_written = S_ISREG(seen.status.st_mode)};
  if (S_ISREG(seen.status.st_mode)) marks_.set(mark_key(seen.identity, ""), self_);
}

bool ChangeTracker::is_written_by_other(const Object& object, const Sighting& seen) const {
  const std::uint32_t writer = object.is_written ? marks_.get(mark_key(seen.identity, "")) : 0;
  return writer != 0 && writer != self_;
}

void ChangeTracker::note_writing(Object& object, const Sighting& seen, const std::string& path) {
  if (object.is_written ? is_written_by_other(object, seen)
                        : use_of(AT_FDCWD, path, Access::write) == Use::some)
    object.is_shared = true;
  object.is_written = true;
  marks_.set(mark_key(seen.identity, ""), self_);
}

void ChangeTracker::note_unlinked(const Sighting& seen) {
  Object* object = known(seen);
  if (object == nullptr) return;
  if (!S_ISDIR(seen.status.st_mode) && seen.status.st_nlink > 1) return touch_names(*object, false);
  forget_tree(*object);
  objects_.erase(seen.identity);
}

void ChangeTracker::touch_names(const Object& object, bool is_altered) {
  for (const std::string& name : object.names) {
    if (const auto entry = paths_.find(name); entry == paths_.end() || entry->second.is_gone) continue;
    touch(name, {});
    if (FileStatus status{}; is_altered && ::lstat(name.c_str(), &status) != 0 && errno == EACCES)
      journal_.gap("a file was changed that has another name in a closed directory: " + name);
  }
}

std::string ChangeTracker::path_of(const FileState& original, const std::string& last_known) {
  const auto is_there = [&](const std::string& path) {
    FileStatus status{};
    return ::lstat(path.c_str(), &status) == 0 && status.st_ino == original.inode;
  };
  if (is_there(last_known)) return last_known;
  for (const auto& [path, noted] : paths_) {
    if (!noted.is_gone && is_there(path)) return path;
  }
  return "";
}

bool ChangeTracker::has_notes_below(const std::string& path) const {
  const auto next = paths_.lower_bound(path + "/");
  return next != paths_.end() && is_within(next->first, path);
}

void ChangeTracker::forget_tree(Object& directory) {
  if (directory.holder.empty()) return;
  trees_.erase(directory.home);
  trees_.erase(std::exchange(directory.holder, {}));
}

bool ChangeTracker::may_carry(const Object& directory, const std::string& from, const std::string& to) {
  if (const auto other = trees_.find(to); other != trees_.end() && other->second != &directory)
    open_tree(*other->second);
  return (!directory.holder.empty() || directory.home == from) && !has_notes_below(from) &&
         !has_notes_below(to);
}

void ChangeTracker::carry(Object& directory, const std::string& to) {
  forget_tree(directory);
  if (to == directory.home) return;
  directory.holder = to;
  trees_[directory.home] = trees_[to] = &directory;
  // Were the warden killed, nothing else would tell where all those files are.
  for (const std::string& end : {directory.home, to}) look_at(*paths_.find(end), false);
}

void ChangeTracker::open_tree(Object& directory) {
  const std::string home = directory.home;
  const std::string holder = directory.holder;
  forget_tree(directory);
  touch(holder, {});
  look_at(*paths_.find(holder), false);
  const auto entries = try_list_directory(AT_FDCWD, holder);
  if (!entries || ::faccessat(AT_FDCWD, holder.c_str(), X_OK, AT_EACCESS) != 0)
    return journal_.gap("a directory that cannot be listed was moved: " + home);
  for (const DirectoryEntry& entry : *entries) {
    const std::string from = child_path(home, entry.name);
    const std::string to = child_path(holder, entry.name);
    const auto seen = sight(AT_FDCWD, to);
    if (!seen) continue;
    Object& object = note(from, *seen, AT_FDCWD, to);
    note_departure(from);
    note_arrival(to);
    note(to, *seen, AT_FDCWD, to);
    if (S_ISDIR(seen->status.st_mode)) carry(object, to);
  }
}

void ChangeTracker::approach(const std::string& path) {
  for (std::size_t end = path.find('/', 1); end != std::string::npos && !trees_.empty();
       end = path.find('/', end + 1)) {
    if (const auto tree = trees_.find(std::string_view(path).substr(0, end)); tree != trees_.end())
      open_tree(*tree->second);
  }
}

/// With it, an undo can tell a file that was only saved again from one that was edited.
void ChangeTracker::add_digest(const std::string& path, FileState& state) {
  if (state.type != FileType::file || (base_name(path) != "index" && state.size > digest_budget_)) return;
  digest_budget_ -= state.size + (16 << 10);
  const Fd file(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_NOATIME | O_CLOEXEC));
  if (!file || status_of(file.get()).st_ino != state.inode) return;
  const std::uint64_t digest = content_digest(path, file.get());
  if (state_of(status_of(file.get()), AT_FDCWD, path).changed == state.changed) state.digest = digest;
}

bool ChangeTracker::look_at(Paths::value_type& entry, bool has_writers) {
  auto& [path, noted] = entry;
  if (is_too_long(path)) return false;
  std::optional<Sighting> seen;
  FileState state;
  bool is_written = false;
  try {
    seen = noted.is_gone ? std::nullopt : sight(AT_FDCWD, path);
    // The file's state must be taken once it is known that nothing more is written.
    if (seen && has_writers && S_ISREG(seen->status.st_mode)) {
      is_written = may_be_written(path);
      seen = sight(AT_FDCWD, path);
    }
    if (seen) state = state_of(seen->status, AT_FDCWD, path);
    if (!is_written) add_digest(path, state);
  } catch (const SystemError&) {
    // A directory on the way is closed, and the path was looked at before that was done.
    return false;
  }
  if (const Object* object = seen ? known(*seen) : nullptr) {
    state.object = object->original.object;
    state.is_tree = !object->holder.empty();
    if (object->is_shared || is_written_by_other(*object, *seen)) share(path, noted);
  } else if (!noted.is_gone) {
    share(path, noted);
  }
  if (noted.told != state) journal_.add(journal::After{path, state});
  noted.told = std::move(state);
  noted.is_written = is_written;
  return is_written;
}

void ChangeTracker::settle(Clock::time_point until, bool has_writers) {
  for (const std::string& path : std::exchange(being_written_, {})) {
    const auto entry = paths_.find(path);
    if (entry != paths_.end() && !entry->second.is_queued && look_at(*entry, has_writers))
      being_written_.push_back(path);
  }
  for (std::size_t left = unsettled_.size(); left > 0; --left) {
    Paths::value_type& entry = *unsettled_.front();
    unsettled_.pop_front();
    if (entry.second.touched > until) {
      unsettled_.push_back(&entry);
      continue;
    }
    entry.second.is_queued = false;
    if (look_at(entry, has_writers)) being_written_.push_back(entry.first);
    // A long run makes and removes files without end.
    if (entry.second.before == FileState() && entry.second.told == FileState())
      paths_.erase(std::string(entry.first));
  }
}

bool ChangeTracker::has_changes(const std::function<bool(std::int64_t)>& is_kept) const {
  return std::ranges::any_of(paths_, [&](const Paths::value_type& entry) {
    const Noted& noted = entry.second;
    return noted.is_written || may_differ(noted.before, noted.told, is_kept(noted.before.object));
  });
}

}  // namespace sbx
