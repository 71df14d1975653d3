#pragma once

#include <array>
#include <memory>
#include <optional>
#include <variant>

#include "daemon/channel.hpp"
#include "daemon/children.hpp"
#include "daemon/output_pump.hpp"
#include "platform/backend.hpp"
#include "platform/supervision.hpp"
#include "protocol/run_result.hpp"

namespace sbx {

/// The supervisor died before it could tell.
struct Lost {};
using Ending = std::variant<report::Exited, report::NotStarted, Lost>;

/// One start of a run's command: its supervisor and its output. Its owner keeps it until it is gone.
class Attempt {
 public:
  struct Observer {
    std::function<bool(Stream, std::string_view)> output;  ///< False pauses that stream.
    std::function<void(const report::Refused&)> refused;
    /// Once, after all the output that the first process wrote.
    std::function<void(const Ending&)> ended;
    /// Once, after `ended`, when none of its processes is left.
    Action gone;
  };

  Attempt(EventLoop& loop, Children& children, Enclosure& enclosure, int input, bool merge_output,
          Observer observer);

  void send(const Order& order) { send(order_line(order)); }
  void send(std::string order_line);
  void resume_output();
  void close_output(Stream stream);

 private:
  void receive(const Report& report);
  void end(const Ending& ending);
  void settle();

  Children& children_;
  Observer observer_;
  std::array<std::optional<OutputPump>, 2> pumps_;
  pid_t supervisor_ = 0;
  std::optional<int> supervisor_status_;
  std::optional<Channel> channel_;
  bool ended_ = false;
};

}  // namespace sbx
