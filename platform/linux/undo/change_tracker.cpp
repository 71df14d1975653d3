#include "platform/linux/undo/change_tracker.hpp"

#include <fcntl.h>
#include <sys/sysmacros.h>
#include <climits>
#include <utility>
#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/undo/file_state.hpp"
#include "policy/files/undoable.hpp"
#include "policy/lists.hpp"

namespace sbx {
namespace {

/// No call takes such a path, so no undo could reach it.
bool is_too_long(const std::string& path) { return path.size() >= PATH_MAX; }

Fd open_to_keep(int directory, const std::string& name) {
  constexpr int flags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
  const Fd place =
      name.empty()
          ? duplicate(directory)
          : Fd(check(::openat(directory, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC), "cannot read it"));
  const std::string handle = own_fd_path(place.get());
  if (Fd file{::open(handle.c_str(), flags | O_NOATIME)}) return file;
  if (Fd file{::open(handle.c_str(), flags)}) return file;
  // Its owner can read it whatever its mode. A set-group-ID bit might not come back.
  const mode_t mode = status_of(place.get()).st_mode;
  if (!S_ISREG(mode) || (mode & S_ISGID) != 0 || ::chmod(handle.c_str(), mode | S_IRUSR) != 0)
    throw SystemError(EACCES, "cannot read it");
  Fd file(::open(handle.c_str(), flags));
  ::chmod(handle.c_str(), mode);
  if (!file) throw SystemError(EACCES, "cannot read it");
  return file;
}

}  // namespace

std::optional<Sighting> sight(int directory, const std::string& name) {
  struct statx facts{};
  if (::statx(directory, name.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &facts) != 0) {
    if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP) return std::nullopt;
    throw SystemError(errno, "cannot look at " + name);
  }
  FileStatus status{};
  status.st_dev = makedev(facts.stx_dev_major, facts.stx_dev_minor);
  status.st_ino = facts.stx_ino;
  status.st_mode = facts.stx_mode;
  status.st_nlink = facts.stx_nlink;
  status.st_uid = facts.stx_uid;
  status.st_gid = facts.stx_gid;
  status.st_size = static_cast<off_t>(facts.stx_size);
  status.st_blocks = static_cast<blkcnt_t>(facts.stx_blocks);
  status.st_mtim = {facts.stx_mtime.tv_sec, facts.stx_mtime.tv_nsec};
  status.st_ctim = {facts.stx_ctime.tv_sec, facts.stx_ctime.tv_nsec};
  // Where a file system copies a file up at its first change, that is a birth too, and the number stays.
  const bool has_birth = (facts.stx_mask & STATX_BTIME) != 0 && facts.stx_dev_major != 0;
  const std::uint64_t born =
      (static_cast<std::uint64_t>(facts.stx_btime.tv_sec) << 30U) + facts.stx_btime.tv_nsec;
  return Sighting{status, {status.st_dev, status.st_ino, has_birth ? born : 0}};
}

ChangeTracker::Object* ChangeTracker::known(const Sighting& seen) {
  const auto found = objects_.find(seen.identity);
  return found == objects_.end() ? nullptr : &found->second;
}

ChangeTracker::Noted& ChangeTracker::touch(const std::string& path, const FileState& before) {
  const auto [entry, is_first] = paths_.try_emplace(path);
  Noted& noted = entry->second;
  if (is_first) {
    noted.was_absent = before.type == FileType::absent;
    if (is_too_long(path)) {
      gap("a path of over 4,095 bytes was changed");
    } else {
      lines_ += journal::line_of(journal::Before{path, before});
    }
  }
  noted.is_gone = false;
  noted.touched = Clock::now();
  if (!std::exchange(noted.is_queued, true)) unsettled_.push_back(&*entry);
  return noted;
}

ChangeTracker::Object& ChangeTracker::note(const std::string& path, const Sighting& seen, int directory,
                                           const std::string& name) {
  Object* object = known(seen);
  if (object == nullptr) {
    FileState original = state_of(seen.status, directory, name);
    original.object = ++last_object_;
    const bool has_content = original.type == FileType::file;
    object = &(objects_[seen.identity] = {std::move(original), !has_content});
  }
  if (S_ISREG(seen.status.st_mode) && seen.status.st_nlink > 1 && !contains(object->names, path))
    object->names.push_back(path);
  if (const auto entry = paths_.find(path); entry != paths_.end() && S_ISREG(seen.status.st_mode)) {
    Noted& noted = entry->second;
    if (!noted.is_queued && !noted.is_written && noted.told &&
        !noted.told->looks_like(state_of(seen.status, directory, name)))
      noted.is_shared = true;
  }
  touch(path, object->original);
  return *object;
}

void ChangeTracker::note_arrival(const std::string& path) { touch(path, {}); }

void ChangeTracker::note_departure(const std::string& path) { paths_.at(path).is_gone = true; }

void ChangeTracker::add_new(const Sighting& seen) { objects_[seen.identity] = {{}, true}; }

void ChangeTracker::note_unlinked(const Sighting& seen) {
  if (S_ISDIR(seen.status.st_mode) || seen.status.st_nlink == 1) objects_.erase(seen.identity);
}

void ChangeTracker::touch_names(const Object& object) {
  for (const std::string& name : object.names) {
    if (const auto entry = paths_.find(name); entry == paths_.end() || entry->second.is_gone) continue;
    touch(name, {});
    if (FileStatus status{}; ::lstat(name.c_str(), &status) != 0 && errno == EACCES)
      gap("a file was changed that has another name in a closed directory: " + name);
  }
}

void ChangeTracker::keep(Object& object, int directory, const std::string& name) {
  if (std::exchange(object.is_settled, true)) return;
  commit();
  try {
    folder_.copy(open_to_keep(directory, name).get(), object.original.object);
  } catch (const SystemError& error) {
    lines_ += journal::line_of(journal::Lost{object.original.object});
    gap(std::string("a file was not kept: ") + error.what());
  }
}

bool ChangeTracker::take(Object& object, int directory, const std::string& name, const Sighting& seen) {
  if (object.is_settled) return false;
  commit();
  object.is_settled = folder_.take(directory, name, seen.status, object.original.object);
  return object.is_settled;
}

void ChangeTracker::commit() {
  if (lines_.empty()) return;
  journal_bytes_ += std::ssize(lines_);
  folder_.append(std::exchange(lines_, {}));
  if (stopped_) return;
  if (paths_.size() > max_paths) throw SystemError(E2BIG, "the run changed more than 250,000 paths");
  if (journal_bytes_ >= max_journal_bytes) throw SystemError(E2BIG, "the run's journal has reached 256 MiB");
}

bool ChangeTracker::look_at(Paths::value_type& entry, bool has_writers) {
  auto& [path, noted] = entry;
  // What was last written down stands, so that an undo finds the path changed since.
  if (noted.is_shared || is_too_long(path)) return false;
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
  } catch (const SystemError&) {
    // A directory on the way is closed, and the path was looked at before that was done.
    return false;
  }
  if (seen) {
    state = state_of(seen->status, AT_FDCWD, path);
    if (const Object* object = known(*seen)) state.object = object->original.object;
  }
  if (noted.told != state) lines_ += journal::line_of(journal::After{path, state});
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
    if (entry.second.was_absent && entry.second.told == FileState()) paths_.erase(std::string(entry.first));
  }
  commit();
}

void ChangeTracker::gap(const std::string& reason) {
  constexpr int most_told = 3;
  if (++gaps_ <= most_told) lines_ += journal::line_of(journal::Gap{reason});
}

void ChangeTracker::stop(const std::string& reason) {
  if (std::exchange(stopped_, true)) return;
  ++gaps_;
  // After a line that was torn, this begins a new one.
  lines_ += "\n" + journal::line_of(journal::Gap{reason});
  try {
    if (folder_.is_open()) settle(Clock::time_point::max(), false);
  } catch (const SystemError&) {
    // The run's result still tells of the gap.
    lines_.clear();
  }
}

Undoable ChangeTracker::reach() const {
  if (gaps_ != 0) return Undoable::partly;
  return folder_.is_open() ? Undoable::whole : Undoable::unchanged;
}

}  // namespace sbx
