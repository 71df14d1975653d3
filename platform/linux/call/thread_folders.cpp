#include "platform/linux/call/thread_folders.hpp"

#include <fcntl.h>

#include <algorithm>

#include "platform/posix/files.hpp"
#include "platform/posix/linux/procfs.hpp"

namespace sbx {

std::shared_ptr<ThreadFolder> ThreadFolders::of(pid_t id, bool afresh) {
  constexpr std::size_t most = 64;
  const std::scoped_lock lock(mutex_);
  const auto known = std::ranges::find(folders_, id, &ThreadFolder::id);
  if (known != folders_.end() && !afresh) return *known;
  if (known != folders_.end()) folders_.erase(known);
  if (folders_.size() == most) folders_.erase(folders_.begin());
  auto folder = std::make_shared<ThreadFolder>();
  folder->id = id;
  folder->fd = open_file(proc_path(id, "."), O_PATH);
  return folders_.emplace_back(std::move(folder));
}

}  // namespace sbx
