#pragma once

#include <functional>
#include <memory>
#include "platform/supervisor/daemon_link.hpp"

namespace sbx {

/// All that a supervisor can do before the command is known, which is most of a start's time.
class Preparation {
 public:
  Preparation() = default;
  Preparation(const Preparation&) = delete;
  Preparation& operator=(const Preparation&) = delete;
  /// Ends what it has started.
  virtual ~Preparation() = default;

  /// Whether preparing again now would give the same. If `fresh`, it was made a moment ago.
  [[nodiscard]] virtual bool is_current(bool fresh) = 0;
  /// Runs the command, and ends this process after the run's last. Throws if nothing was started.
  virtual void supervise(DaemonLink& link, const order::Launch& launch) = 0;
};

/// Throws, with the cause and the remedy, if it cannot confine a command so.
using Preparer = std::unique_ptr<Preparation>(const Confinement&);

}  // namespace sbx
