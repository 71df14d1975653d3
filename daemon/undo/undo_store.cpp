#include "daemon/undo/undo_store.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "daemon/staging/replaced_versions.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/shortage.hpp"
#include "platform/undo/undo_content.hpp"
#include "platform/undo/undo_header.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {
namespace {

constexpr std::chrono::seconds soon{5};
constexpr WallTime day = 86'400'000;

WallTime expiry_of(const std::string& folder, const FileStatus& status) {
  try {
    if (const auto header = read_undo_header(folder)) return header->expires;
  } catch (const RpcError&) {
    // A newer release's data is that release's to expire.
    return INT64_MAX;
  }
  return (modified_at(status).tv_sec * 1000) + day;
}

/// Not while its run has a process, or it is being undone.
bool try_remove(const std::string& folder) {
  const Fd journal(::open((folder + "/journal").c_str(), O_RDONLY | O_CLOEXEC));
  if (!journal) rule_out_shortage("cannot open a journal");
  if (journal && ::flock(journal.get(), LOCK_EX | LOCK_NB) != 0) return false;
  // First, so that nobody takes what is left for whole.
  ::unlink((folder + "/journal").c_str());
  remove_tree(folder);
  return true;
}

}  // namespace

UndoStore::UndoStore(EventLoop& loop, const DaemonPaths& paths)
    : loop_(loop), path_(paths.places.state + "/undo"), timer_(loop) {
  schedule(std::chrono::seconds(1));
}

std::int64_t UndoStore::last_run() const {
  std::int64_t last = 0;
  for (const DirectoryEntry& entry : list_directory(AT_FDCWD, path_))
    last = std::max(last, run_number(entry.name).value_or(0));
  return last;
}

std::optional<UndoOrder> UndoStore::order_for(const Session& session, const std::string& run,
                                              int attempt) const {
  const UndoRules& rules = session.policy().undo;
  if (!rules.is_on()) return std::nullopt;
  return UndoOrder{child_path(path_, undo_folder(run, attempt)),
                   {run, session.name(), wall_time_now() + static_cast<WallTime>(rules.max_days() * day)},
                   static_cast<std::int64_t>(rules.max_megabytes() * 1024 * 1024)};
}

void UndoStore::grown() {
  if (!std::exchange(is_due_, true) && !is_pruning_) schedule(soon);
}

void UndoStore::schedule(Clock::duration delay) {
  timer_.start(delay, [this] {
    is_due_ = false;
    is_pruning_ = true;
    loop_.offload(
        [path = path_, folders = folders_] {
          prune(path, *folders);
          expire_staging_state(parent_path(path));
        },
        [this](const std::exception_ptr&) {
          is_pruning_ = false;
          schedule(is_due_ ? soon : std::chrono::hours(1));
        });
  });
}

void UndoStore::measure(const std::string& path, Folder& folder) {
  FileStatus journal{};
  if (::stat((path + "/journal").c_str(), &journal) != 0) ::stat(path.c_str(), &journal);
  if (std::exchange(folder.journal_bytes, journal.st_size) == journal.st_size) return;
  folder.expires = expiry_of(path, journal);
  folder.bytes = journal.st_size;
  for (const std::int64_t object : list_contents(path)) {
    if (FileStatus status{}; ::lstat(child_path(path, content_name(object)).c_str(), &status) == 0)
      folder.bytes += status.st_blocks * 512;
  }
}

void UndoStore::prune(const std::string& store, Folders& folders) {
  std::vector<std::pair<Folder, std::string>> present;
  std::int64_t bytes = 0;
  for (DirectoryEntry& entry : list_directory(AT_FDCWD, store)) {
    const auto number = run_number(entry.name);
    if (!number || entry.type != DirectoryEntry::Type::directory) continue;
    Folder folder{{*number, stable_hash(entry.name)}};
    const auto known = std::ranges::lower_bound(folders, folder.key, {}, &Folder::key);
    if (known != folders.end() && known->key == folder.key) folder = *known;
    measure(child_path(store, entry.name), folder);
    bytes += folder.bytes;
    present.emplace_back(folder, std::move(entry.name));
  }
  std::ranges::sort(present, {}, [](const auto& one) { return std::tie(one.first.key.first, one.second); });
  std::size_t count = present.size();
  folders.clear();
  for (const auto& [folder, name] : present) {
    // The latest run stays within its own limit, however high the user has set that.
    const bool is_too_much = (bytes > max_bytes || count > max_runs) && name != present.back().second;
    if ((is_too_much || folder.expires <= wall_time_now()) && try_remove(child_path(store, name))) {
      bytes -= folder.bytes;
      --count;
    } else {
      folders.push_back(folder);
    }
  }
  std::ranges::sort(folders, {}, &Folder::key);
}

}  // namespace sbx
