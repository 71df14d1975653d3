#pragma once

#include "protocol/messages/run_result.hpp"

namespace sbx {

/// The life of one run, without I/O. Each event gives the steps that its driver must take, in order.
///
///     admitting -> running -> (asking -> (retrying -> running)) -> closing -> publishing -> returned -> gone
///
/// A run returns to its client when its first process ends, and is gone when all that it left has ended too.
class RunMachine {
 public:
  enum class State : std::uint8_t {
    admitting,
    running,
    asking,
    retrying,
    closing,
    publishing,
    returned,
    gone
  };

  enum class Input : std::uint8_t {
    admitted,
    not_started,  ///< It was refused, or could not be launched.
    interrupted,  ///< By a signal that asks it to stop.
    cancelled,
    timed_out,
    succeeded,
    failed,
    retry_allowed,
    retry_refused,
    output_closed,
    published,
    released,  ///< One of the `Holds` has ended.
    fault,     ///< A step or a callback has thrown.
  };

  enum class Step : std::uint8_t {
    launch,
    withdraw_questions,
    end_processes,
    ask_after_failure,  ///< `retry_allowed` or `retry_refused` follows.
    clear_attempt,
    prepare_retry,  ///< `admitted` or `retry_refused` follows.
    close_output,   ///< `output_closed` follows.
    publish,        ///< `published` follows.
    abandon,
    leave,
  };

  /// What keeps a run from going.
  struct Holds {
    bool processes = false;
    bool guard = false;        ///< A guard in shadow mode has yet to answer.
    bool lent_output = false;  ///< The last words of what it left running belong in its log.
  };

  using Steps = std::vector<Step>;

  Steps on(Input input, Holds holds);

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] bool has_returned() const { return state_ >= State::publishing; }
  /// Why sbx ended it. Of several causes, the first counts.
  [[nodiscard]] std::optional<Outcome> cause() const { return cause_; }

 private:
  Steps enter(State state, Steps steps);
  Steps close() { return enter(State::closing, {Step::close_output}); }
  Steps end(Outcome cause, Holds holds);
  Steps recover(Holds holds);
  Steps go_on(Holds holds);
  [[nodiscard]] bool is_unwanted() const { return cause_ || is_interrupted_; }

  State state_ = State::admitting;
  std::optional<Outcome> cause_;
  bool is_interrupted_ = false;
  bool has_retried_ = false;
  bool has_failed_ = false;
};

}  // namespace sbx
