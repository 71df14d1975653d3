#pragma once

#include "daemon/loop/children.hpp"
#include "daemon/process/attempt.hpp"
#include "daemon/process/input_feed.hpp"
#include "platform/backend/backend.hpp"
#include "policy/environment.hpp"

namespace sbx {

/// One question to a program outside the sandbox, such as the reviewer or the guard. Destroying it kills the
/// program. It runs under a supervisor, so that it does not outlive a daemon that dies.
class HelperProcess {
 public:
  struct Reply {
    std::string said;     ///< The first 4 KiB of its output, trimmed.
    std::string failure;  ///< A clause; empty if it exited 0 in time.
  };

  /// Calls back once, and later. Throws if the supervisor cannot be started.
  HelperProcess(EventLoop& loop, Children& children, SessionSandbox& sandbox,
                const std::vector<std::string>& words, const Environment& environment, std::string question,
                double seconds, std::function<void(const Reply&)> done);
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess();

 private:
  void conclude(std::string failure);

  std::function<void(const Reply&)> done_;
  InputFeed input_;
  std::string said_;
  Timer limit_;
  Attempt attempt_;
};

}  // namespace sbx
