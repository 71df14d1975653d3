#pragma once

#include <mutex>
#include <vector>

#include "platform/posix/files.hpp"

namespace sbx {

/// The pseudo-terminals that a run has made. A terminal's number is used again once it has closed, so
/// each is known by a pinned descriptor of its device file, which loses its last link then.
class Terminals {
 public:
  void add(int master);
  /// For the pinned device file of one that the daemon made.
  void adopt(Fd device);
  [[nodiscard]] bool has(const FileStatus& device);
  /// The pinned device file of an open terminal of the run; none if there is no such.
  [[nodiscard]] Fd find(dev_t number);

 private:
  void forget_closed();

  std::mutex mutex_;
  std::vector<Fd> pinned_;
};

}  // namespace sbx
