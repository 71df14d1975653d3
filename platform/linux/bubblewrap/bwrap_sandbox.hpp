#pragma once

#include <string>
#include <vector>
#include "platform/linux/bubblewrap/mount_plan.hpp"
#include "platform/supervisor/bridge.hpp"

namespace sbx {

/// One sandbox of bwrap's, whose first process waits for orders.
class BwrapSandbox {
 public:
  /// Returns once it stands and its mounts have been checked. Its command gets this process's streams.
  BwrapSandbox(const std::vector<Mount>& mounts, const NetworkRules& network, int filter);
  BwrapSandbox(const BwrapSandbox&) = delete;
  BwrapSandbox& operator=(const BwrapSandbox&) = delete;
  ~BwrapSandbox() { finish(); }

  /// To the first process, which speaks as a supervisor does.
  [[nodiscard]] int channel() const { return channel_.get(); }
  /// Only for before the launch.
  [[nodiscard]] pid_t first_process() const;
  std::vector<Bridge::Port> take_ports() { return std::move(ports_); }
  /// Whether it still waits, and no mount has come or gone. Only for before the launch.
  [[nodiscard]] bool is_untouched() const;
  /// Waits until all its processes are gone, and returns whether the first ended in good order.
  bool finish();

 private:
  void start(const std::vector<Mount>& mounts, std::size_t sockets, int filter, int set_up);
  Fd receive(const Fd& set_up);
  void check_mounts(const std::vector<Mount>& mounts, const Fd& root) const;

  pid_t bwrap_ = 0;
  Fd channel_;
  Fd complaints_;
  Fd mount_table_;
  std::vector<Bridge::Port> ports_;
};

}  // namespace sbx
