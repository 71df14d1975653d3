#pragma once

#include <chrono>
#include <optional>

#include "platform/linux/gate/gate.hpp"
#include "platform/linux/warden/daemon_link.hpp"
#include "platform/linux/warden/first_process.hpp"
#include "platform/linux/warden/held_calls.hpp"

namespace sbx {

/// All that can be done before the command is known, which is most of a start's time.
struct Preparation {
  explicit Preparation(Confinement rules)
      : confinement(std::move(rules)), wall(confinement.files), first(wall) {}

  Confinement confinement;
  Wall wall;
  FirstProcess first;
};

/// Confines one run, follows the daemon's orders, and reaps the run's processes.
class Warden {
 public:
  /// Starts the command, or throws.
  Warden(DaemonLink& link, Preparation prepared, const order::Launch& launch);
  /// Starts it with no confinement, and only supervises.
  Warden(DaemonLink& link, const order::Launch& launch);

  /// Returns once no process of the run is left.
  void supervise();

 private:
  using Clock = std::chrono::steady_clock;

  void start(const order::Launch& launch);
  void obey(const order::Confine& confine);
  void obey(const order::Launch& launch);
  void obey(const order::Signal& signal);
  void obey(const order::End& end);
  void obey(const order::Release& release);
  void obey_orders();
  /// Returns whether any process is left.
  bool reap();
  void report_exit(int left_running);
  void keep_deadlines();
  void wait();

  DaemonLink& link_;
  Fd child_signals_;
  std::optional<GateState> state_;
  HeldCalls held_;
  FirstProcess first_;
  std::optional<Gate> gate_;
  bool daemon_present_ = true;
  std::optional<int> first_status_;
  std::optional<Clock::time_point> interrupted_at_;
  bool reported_ = false;
  std::optional<Clock::time_point> report_at_;
  std::optional<Clock::time_point> kill_at_;
};

}  // namespace sbx
