#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>
#include "platform/posix/fd.hpp"

// Processes and their descendants. Each system has its own source file for these.
namespace sbx {

/// Orphans below this process become its children, so that none can leave the tree.
void adopt_orphans();
/// The live descendants of this process, without the children that `spared` picks and all below those.
std::vector<pid_t> descendants(const std::function<bool(pid_t)>& spared = {});

/// Marks this daemon and all that it will start. Then it kills what dead daemons of that home have left, and
/// sends SIGUSR1 to the living, so that one which no client can find ends too.
void succeed_other_daemons(const std::string& home);

/// Tells when processes below this one end. A process has one, and makes it before any other thread.
class TreeWatch {
 public:
  TreeWatch();

  /// Readable when `reap` has something to do.
  [[nodiscard]] int fd() const { return fd_.get(); }
  /// Reports each child that has ended, and returns whether any descendant is left.
  bool reap(const std::function<void(pid_t child, int wait_status)>& ended) const;

 private:
  Fd fd_;
};

}  // namespace sbx
