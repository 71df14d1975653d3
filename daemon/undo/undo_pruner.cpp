#include "daemon/undo/undo_pruner.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <algorithm>
#include <deque>

#include "platform/posix/native.hpp"
#include "platform/posix/shortage.hpp"
#include "platform/undo/file_state.hpp"
#include "platform/undo/undo_content.hpp"
#include "platform/undo/undo_journal.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {

namespace {

/// The lock is held while the run has a process, or is being undone. Nothing if it cannot be had.
std::optional<Fd> try_lock(const std::string& folder) {
  Fd journal(::open((folder + "/journal").c_str(), O_RDONLY | O_CLOEXEC));
  if (!journal) rule_out_shortage("cannot open a journal");
  if (journal && ::flock(journal.get(), LOCK_EX | LOCK_NB) != 0) return std::nullopt;
  return journal;
}

bool try_remove(const std::string& folder) {
  const auto lock = try_lock(folder);
  if (lock) remove_undo_folder(folder);
  return lock.has_value();
}

}  // namespace

bool is_disk_short(const std::string& path) {
  const Fd folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return folder && room_on_disk(folder.get()) < 0;
}

void UndoPruner::share_content(const std::string& path, const FileStatus& status) {
  constexpr std::int64_t smallest = 16384;
  constexpr std::size_t most_remembered = 10'000;
  const Fd file(status.st_size < smallest || status.st_nlink != 1
                    ? -1
                    : ::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
  if (!file) return;
  if (contents_.size() == most_remembered) contents_.clear();
  std::string& first = contents_[{status.st_size, tail_digest(file.get(), status.st_size)}];
  const Fd other(::open(first.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
  const std::string draft = path + ".draft";
  if (other && first != path && same_content(file.get(), other.get()) &&
      ::link(first.c_str(), draft.c_str()) == 0)
    static_cast<void>(::rename(draft.c_str(), path.c_str()));
  first = path;
}

void UndoPruner::measure(const std::string& path, Folder& folder) {
  constexpr WallTime day = 86'400'000;
  FileStatus journal{};
  if (::stat((path + "/journal").c_str(), &journal) != 0) ::stat(path.c_str(), &journal);
  if (folder.journal_bytes == journal.st_size) return;
  const bool is_at_rest = try_lock(path).has_value();
  if (is_at_rest) folder.journal_bytes = journal.st_size;
  try {
    const journal::Header header =
        read_undo_header(path).value_or(journal::Header{"", "", (modified_at(journal).tv_sec * 1000) + day});
    folder.expires = header.expires;
    folder.session = stable_hash(header.session);
    folder.is_for_redo = header.author != Author::run;
  } catch (const RpcError&) {
    // A newer release's data is that release's to expire.
    folder.expires = INT64_MAX;
  }
  const std::vector<std::int64_t> objects = list_contents(path);
  // A file that was open when it came here may still change.
  const bool may_share =
      is_at_rest && !objects.empty() && !folder.is_for_redo &&
      try_read_file(path + "/journal").value_or("").find("\n{\"held\"") == std::string::npos;
  folder.bytes = journal.st_size;
  for (const std::int64_t object : objects) {
    const std::string content = child_path(path, content_name(object));
    FileStatus status{};
    if (may_share && ::lstat(content.c_str(), &status) == 0) share_content(content, status);
    if (::lstat(content.c_str(), &status) == 0)
      folder.bytes += status.st_blocks * 512 / static_cast<std::int64_t>(status.st_nlink);
  }
}

/// Each time the oldest run goes of the session that uses most. A folder that is removed loses its name.
void UndoPruner::evict(Present& present) const {
  struct Share {
    std::int64_t bytes = 0;
    std::deque<Present::value_type*> runs;
  };
  std::map<std::uint64_t, Share> sessions;
  std::int64_t bytes = 0;
  std::size_t count = 0;
  const Present::value_type* latest = nullptr;
  for (auto& one : present) {
    if (one.first.is_for_redo || one.second.empty()) continue;
    sessions[one.first.session].bytes += one.first.bytes;
    sessions[one.first.session].runs.push_back(&one);
    bytes += one.first.bytes;
    ++count;
    latest = &one;
  }
  for (bool is_short = is_disk_short(store_);
       !sessions.empty() && (is_short || bytes > max_bytes || count > max_runs);
       is_short = is_short && is_disk_short(store_)) {
    const auto most = std::ranges::max_element(sessions, {}, [&](const auto& entry) {
      return is_short || bytes > max_bytes ? entry.second.bytes : std::ssize(entry.second.runs);
    });
    auto& [folder, name] = *most->second.runs.front();
    // The latest run stays within its own limit, however high the user has set that.
    if (most->second.runs.front() == latest && !is_short) {
      bytes -= folder.bytes > max_bytes ? folder.bytes : 0;
    } else if (try_remove(child_path(store_, name))) {
      name.clear();
      bytes -= folder.bytes;
      --count;
    }
    most->second.bytes -= folder.bytes;
    most->second.runs.pop_front();
    if (most->second.runs.empty()) sessions.erase(most);
  }
}

void UndoPruner::prune() {
  Present present;
  for (DirectoryEntry& entry : list_directory(AT_FDCWD, store_)) {
    const auto number = run_number(entry.name);
    if (!number || entry.type != DirectoryEntry::Type::directory) continue;
    Folder folder{{*number, stable_hash(entry.name)}};
    const auto known = std::ranges::lower_bound(folders_, folder.key, {}, &Folder::key);
    if (known != folders_.end() && known->key == folder.key) folder = *known;
    const std::string path = child_path(store_, entry.name);
    measure(path, folder);
    if (folder.expires > wall_time_now() || !try_remove(path))
      present.emplace_back(folder, std::move(entry.name));
  }
  std::ranges::sort(present, {}, [](const auto& one) { return std::tie(one.first.key.first, one.second); });
  evict(present);
  folders_.clear();
  for (const auto& [folder, name] : present) {
    if (!name.empty()) folders_.push_back(folder);
  }
  std::ranges::sort(folders_, {}, &Folder::key);
}

}  // namespace sbx
