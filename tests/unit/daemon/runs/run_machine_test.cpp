#include "daemon/runs/run_machine.hpp"

#include <map>

#include "policy/lists.hpp"
#include "tests/catch.hpp"

namespace sbx {
namespace {

using Input = RunMachine::Input;
using State = RunMachine::State;
using Step = RunMachine::Step;
using Steps = RunMachine::Steps;
using enum Input;
using enum Step;

constexpr RunMachine::Holds busy{.processes = true};

RunMachine after(const std::vector<Input>& inputs) {
  RunMachine machine;
  for (const Input input : inputs) machine.on(input, busy);
  return machine;
}

RunMachine in(State state) {
  const std::map<State, std::vector<Input>> ways{{State::admitting, {}},
                                                 {State::running, {admitted}},
                                                 {State::asking, {admitted, failed}},
                                                 {State::retrying, {admitted, failed, retry_allowed}},
                                                 {State::closing, {admitted, succeeded}},
                                                 {State::publishing, {admitted, succeeded, output_closed}}};
  if (ways.contains(state)) return after(ways.at(state));
  RunMachine machine = in(State::publishing);
  machine.on(published, state == State::gone ? RunMachine::Holds() : busy);
  return machine;
}

struct Move {
  State next;
  Steps steps;
};

/// With nothing that holds the run. An input that is not listed changes nothing.
std::map<Input, Move> moves_from(State state) {
  using enum State;
  const Move close{closing, {close_output}};
  std::map<Input, Move> moves{{interrupted, {state, {withdraw_questions}}},
                              {cancelled, {state, {end_processes}}},
                              {fault, {closing, {end_processes, close_output}}}};
  switch (state) {
    case admitting:
      moves[admitted] = {running, {launch}};
      moves[not_started] = close;
      moves[interrupted] = moves[cancelled] = moves[fault];
      break;
    case running:
      moves[not_started] = moves[succeeded] = close;
      moves[failed] = {asking, {ask_after_failure}};
      break;
    case asking:
      moves[retry_allowed] = {retrying, {prepare_retry}};
      moves[retry_refused] = close;
      break;
    case retrying:
      moves[admitted] = {running, {launch}};
      moves[retry_refused] = close;
      moves[released] = {retrying, {prepare_retry}};
      break;
    case closing:
      moves[output_closed] = {publishing, {publish}};
      moves[fault] = {publishing, {end_processes, publish}};
      break;
    case publishing:
      moves[published] = {gone, {leave}};
      moves[fault] = {gone, {end_processes, abandon, leave}};
      break;
    case returned:
      moves[published] = moves[released] = {gone, {leave}};
      moves[cancelled] = moves[fault] = {gone, {end_processes, leave}};
      break;
    case gone: return {};
  }
  moves[timed_out] = moves[cancelled];
  return moves;
}

constexpr int input_count = static_cast<int>(fault) + 1;

TEST_CASE("a run meets every event in every state") {
  const auto state = static_cast<State>(GENERATE(range(0, static_cast<int>(State::gone) + 1)));
  const auto input = static_cast<Input>(GENERATE(range(0, input_count)));
  CAPTURE(state, input);
  RunMachine machine = in(state);
  REQUIRE(machine.state() == state);
  const auto moves = moves_from(state);
  const Move expected = moves.contains(input) ? moves.at(input) : Move{state, {}};
  CHECK(machine.on(input, {}) == expected.steps);
  CHECK(machine.state() == expected.next);
}

TEST_CASE("a run stays while something holds it") {
  using Holds = RunMachine::Holds;
  const Holds holds = GENERATE(Holds{.processes = true}, Holds{.guard = true}, Holds{.lent_output = true});
  RunMachine machine = in(State::publishing);
  CHECK(machine.on(published, holds).empty());
  CHECK(machine.on(released, {}) == Steps{leave});
}

TEST_CASE("a second attempt waits for the processes of the first, and there is no third") {
  RunMachine machine = in(State::asking);
  CHECK(machine.on(retry_allowed, busy) == Steps{clear_attempt});
  CHECK(machine.on(released, {}) == Steps{prepare_retry});
  CHECK(machine.on(admitted, {}) == Steps{launch});
  CHECK(machine.on(failed, {}) == Steps{close_output});
}

TEST_CASE("the first cause of a run's end counts, and an unwanted run is not tried again") {
  RunMachine machine = after({admitted, timed_out, cancelled});
  CHECK(machine.cause() == Outcome::timed_out);
  CHECK(machine.on(failed, {}) == Steps{close_output});
  CHECK(after({admitted, interrupted}).on(failed, {}) == Steps{close_output});
  CHECK(after({admitted, failed, retry_allowed, cancelled}).on(admitted, {}) == Steps{close_output});
}

TEST_CASE("a run whose every step throws still leaves, once") {
  RunMachine machine = in(static_cast<State>(GENERATE(range(0, static_cast<int>(State::gone)))));
  Steps all;
  for (int round = 0; round < 5; ++round) append(all, machine.on(fault, {}));
  CHECK(machine.state() == State::gone);
  CHECK(std::ranges::count(all, leave) == 1);
  CHECK(machine.cause() == Outcome::lost);
}

}  // namespace
}  // namespace sbx
