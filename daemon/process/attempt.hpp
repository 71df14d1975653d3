#pragma once

#include <array>
#include <deque>
#include <memory>
#include <optional>
#include <variant>

#include "daemon/loop/channel.hpp"
#include "daemon/loop/children.hpp"
#include "daemon/process/output_pump.hpp"
#include "platform/backend/backend.hpp"
#include "platform/supervision/supervision.hpp"
#include "protocol/messages/run_result.hpp"

namespace sbx {

/// The supervisor died before it could tell.
struct Lost {
  bool for_policy = false;  ///< It was killed because it could not follow a change of the policy.
};
/// The command was refused, or the run was ended before it was admitted.
struct Withheld {
  int signal = 0;  ///< With which it was ended.
};

using Ending = std::variant<report::Exited, report::NotStarted, Lost, Withheld>;

/// One start of a command: the one driver of a supervisor. Dropping it ends the command, but must not happen
/// inside one of its callbacks.
class Attempt {
 public:
  /// Without `refused`, `dial` or `redaction`, the answer is no.
  struct Observer {
    std::function<bool(Stream, std::string_view)> output{};  ///< False pauses that stream.
    std::function<void(const report::Refused&)> refused{};
    std::function<void(std::int64_t ticket)> abandoned{};
    std::function<void(const report::Dial&)> dial{};
    std::function<void(const report::Staged&)> staged{};
    std::function<void(const report::Held&)> held{};
    std::function<void(const report::Redaction&)> redaction{};
    std::function<void(const Handover&, Fd)> connected{};
    Callback stepped{};
    /// Once, after all the output that the first process wrote.
    std::function<void(const Ending&)> ended{};
    /// Once, after `ended`, when none of its processes is left.
    Callback gone{};
    /// One of the others has thrown. Without this, the command is killed.
    Done failed{};
  };

  /// The command's descriptors. With a terminal's master, `input` is that terminal, and takes the output too.
  struct Streams {
    int input = -1;
    int master = -1;
    int output = -1;  ///< If this is given, the observer does not get the standard output.
  };

  Attempt(EventLoop& loop, Children& children, SessionSandbox& sandbox, Streams streams);
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt();

  /// Must be called before the loop's next turn.
  void observe(Observer observer) { observer_ = std::move(observer); }
  /// Whether the supervisor is still there, as far as can be told at this moment.
  [[nodiscard]] bool is_listening() const;

  void send(const Order& order) { send(order_line(order)); }
  /// Calls back with true once the rules are in force. A supervisor that cannot confirm them within 5 s is
  /// killed with its commands, and the callback gets false.
  void confine(std::string order_line, std::function<void(bool)> confirmed = {});
  /// How many orders to confine it has been sent.
  [[nodiscard]] std::int64_t generation() const { return generation_; }
  [[nodiscard]] bool is_gone() const { return gone_; }
  void resume_output();
  void close_output(Stream stream);
  /// See `OutputPump::lend`.
  Fd lend_output(Stream stream);
  void take_back_output();
  [[nodiscard]] bool has_lent_output() const;

 private:
  void send(std::string order_line);
  void confirm();
  void take_connections();
  void drain_output();
  void watch_connections();
  void kill();
  void await_confirmation();
  void receive(Report report);
  void end(const Ending& ending);
  void settle();
  template <typename Listener, typename... Arguments>
  void tell(const Listener& listener, Arguments&&... arguments);

  Children& children_;
  Observer observer_;
  std::array<std::optional<OutputPump>, 2> pumps_;
  pid_t supervisor_ = 0;
  std::optional<int> supervisor_status_;
  std::optional<Channel> channel_;
  std::optional<Watch> connections_;
  std::int64_t generation_ = 0;
  std::deque<std::function<void(bool)>> unconfirmed_;
  Timer patience_;
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
  bool killed_ = false;
  bool ended_ = false;
  bool gone_ = false;
};

}  // namespace sbx
