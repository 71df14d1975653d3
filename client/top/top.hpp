#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>

#include "client/client.hpp"
#include "client/top/board.hpp"
#include "client/top/view.hpp"

namespace sbx::ctl {

/// Joins the board to the daemon, and carries out the user's keys.
class Top {
 public:
  /// Subscribes, and attaches as an approver.
  Top();

  /// Until the user quits. Throws if the daemon goes.
  void run();

 private:
  using Clock = std::chrono::steady_clock;
  using Replied = std::function<void(const Fields&)>;
  struct Watched {
    std::int64_t version = 0;
    Clock::time_point next{};  ///< When to ask again.
  };

  void send(std::string_view method, json::object params, Replied then);
  void deliver();
  /// Asks for the chosen run's output when that is due. Returns the milliseconds until then, or -1.
  int watch();
  /// False to quit.
  bool press(int key);
  void move(int key);
  void answer(int key);
  void act_on_run(int key, const std::string& run);
  void act_on_refusal(int key, const RefusalRow& refusal);
  [[nodiscard]] Item chosen() const;

  Client client_;
  Board board_;
  Viewpoint viewpoint_;
  std::map<std::int64_t, Replied> replies_;
  std::map<std::string, Watched> watched_;
  Clock::time_point quiet_until_;
};

}  // namespace sbx::ctl
