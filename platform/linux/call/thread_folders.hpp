#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "platform/posix/fd.hpp"

namespace sbx {

/// A thread's folder in /proc, held open so that a look into it walks no path. It is tied to the thread and
/// not to its number, so nothing in it can be found once that thread has gone.
struct ThreadFolder {
  pid_t id = 0;
  Fd fd;
  /// Its umask in the lower nine bits, and above them the count of the run's calls to `umask` for which that
  /// holds. 0 if it is not known.
  std::atomic<std::uint64_t> umask = 0;
};

/// Those of the latest callers.
class ThreadFolders {
 public:
  /// Throws if there is no such thread. One that is not opened `afresh` may be of an earlier thread with
  /// that number.
  std::shared_ptr<ThreadFolder> of(pid_t id, bool afresh);

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<ThreadFolder>> folders_;
};

}  // namespace sbx
