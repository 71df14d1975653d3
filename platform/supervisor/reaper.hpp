#pragma once

#include <chrono>
#include <optional>
#include <vector>
#include "platform/supervisor/daemon_link.hpp"
#include "platform/supervisor/enforcer.hpp"
#include "platform/supervisor/first_process.hpp"
#include "platform/tree/process_tree.hpp"

namespace sbx {

/// Launches a run, follows the daemon's orders, and reaps the run's processes.
class Reaper {
 public:
  /// Must be made before any thread.
  Reaper(DaemonLink& link, FirstProcess& first) : link_(link), first_(first) {}

  /// Ends this process once no process of the run is left. Throws only if the launch fails.
  [[noreturn]] void supervise(const order::Launch& launch, Enforcer& enforcer);

 private:
  using Clock = std::chrono::steady_clock;

  [[noreturn]] void serve() noexcept;
  void obey(const order::Confine& confine);
  void obey(const order::Launch& launch);
  void obey(const order::Signal& signal);
  void obey(const order::End& end);
  void obey(const order::Release& release);
  void obey(const order::NextStep& step);
  void obey_orders();
  /// Returns whether any process is left.
  bool reap();
  void report_exit(int left_running);
  void keep_deadlines();
  void wait();

  DaemonLink& link_;
  FirstProcess& first_;
  TreeWatch tree_;
  Enforcer* enforcer_ = nullptr;
  bool daemon_present_ = true;
  std::optional<int> first_status_;
  std::optional<Clock::time_point> interrupted_at_;
  bool is_report_due_ = false;
  bool reported_ = false;
  std::optional<Clock::time_point> report_at_;
  std::optional<Clock::time_point> kill_at_;
};

/// Holding the command's streams would keep their readers from seeing the end.
void release_streams();

}  // namespace sbx
