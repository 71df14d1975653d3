#include "daemon/runs/run_machine.hpp"

#include "policy/lists.hpp"

namespace sbx {

RunMachine::Steps RunMachine::enter(State state, Steps steps) {
  state_ = state;
  return steps;
}

RunMachine::Steps RunMachine::on(Input input, Holds holds) {
  const auto in = [this](State state) { return state_ == state; };
  if (in(State::gone)) return {};
  switch (input) {
    case Input::admitted:
      if (!in(State::admitting) && !in(State::retrying)) return {};
      has_retried_ = in(State::retrying);
      return is_unwanted() ? close() : enter(State::running, {Step::launch});
    case Input::not_started: return state_ <= State::running ? close() : Steps();
    case Input::interrupted:
      is_interrupted_ = true;
      // A held call handles no signal until it is let go.
      return in(State::admitting) ? end(Outcome::cancelled, holds) : Steps{Step::withdraw_questions};
    case Input::cancelled: return end(Outcome::cancelled, holds);
    case Input::timed_out: return end(Outcome::timed_out, holds);
    case Input::succeeded: return in(State::running) ? close() : Steps();
    case Input::failed:
      if (!in(State::running)) return {};
      return is_unwanted() || has_retried_ ? close() : enter(State::asking, {Step::ask_after_failure});
    case Input::retry_allowed:
      if (!in(State::asking)) return {};
      // What the first attempt left running would get in the way of the second.
      return enter(State::retrying, {holds.processes ? Step::clear_attempt : Step::prepare_retry});
    case Input::retry_refused: return in(State::asking) || in(State::retrying) ? close() : Steps();
    case Input::output_closed:
      return in(State::closing) ? enter(State::publishing, {Step::publish}) : Steps();
    case Input::published:
      if (!in(State::publishing) && !in(State::returned)) return {};
      state_ = State::returned;
      return go_on(holds);
    case Input::released: return go_on(holds);
    case Input::fault: return recover(holds);
  }
  return {};
}

RunMachine::Steps RunMachine::end(Outcome cause, Holds holds) {
  if (!cause_) cause_ = cause;
  Steps steps{Step::end_processes};
  holds.guard = false;
  if (state_ == State::admitting) append(steps, close());
  if (state_ == State::returned) append(steps, go_on(holds));
  return steps;
}

/// Each fault skips the step that has failed, so that the run reaches its end whatever throws.
RunMachine::Steps RunMachine::recover(Holds holds) {
  const bool is_first = !std::exchange(has_failed_, true);
  if (!cause_) cause_ = Outcome::lost;
  Steps steps = is_first ? Steps{Step::end_processes} : Steps();
  holds.guard = false;
  if (state_ < State::closing) {
    append(steps, close());
  } else if (state_ == State::closing) {
    append(steps, enter(State::publishing, {Step::publish}));
  } else {
    if (state_ == State::publishing) append(steps, enter(State::returned, {Step::abandon}));
    append(steps, go_on(holds));
  }
  return steps;
}

RunMachine::Steps RunMachine::go_on(Holds holds) {
  if (state_ == State::retrying && !holds.processes) return {Step::prepare_retry};
  const bool is_held = holds.processes || holds.guard || (holds.lent_output && !cause_);
  return state_ == State::returned && !is_held ? enter(State::gone, {Step::leave}) : Steps();
}

}  // namespace sbx
