#pragma once

#include <functional>
#include <memory>
#include "platform/supervisor/daemon_link.hpp"

namespace sbx {

/// All that a supervisor can do before the command is known, which is most of a start's time.
class PreparedSandbox {
 public:
  PreparedSandbox() = default;
  PreparedSandbox(const PreparedSandbox&) = delete;
  PreparedSandbox& operator=(const PreparedSandbox&) = delete;
  /// Ends what it has started.
  virtual ~PreparedSandbox() = default;

  /// Whether preparing again now would give the same. If `fresh`, it was made a moment ago.
  [[nodiscard]] virtual bool is_current(bool fresh) = 0;
  /// Runs the command, and ends this process after the run's last. Throws if nothing was started.
  virtual void supervise(DaemonLink& link, const order::Launch& launch) = 0;
};

/// Throws, with the cause and the remedy, if it cannot confine a command so.
using Preparer = std::unique_ptr<PreparedSandbox>(const Confinement&);

}  // namespace sbx
