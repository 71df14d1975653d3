// Every event of the approval queue, against a question in every state.

#include "tests/catch.hpp"
#include "tests/unit/support/queue_driver.hpp"

namespace sbx {
namespace {

enum class State : std::uint8_t { with_reviewer, queued, shown, answered, ended };
constexpr std::array states{State::with_reviewer, State::queued, State::shown, State::answered, State::ended};

/// For each state in order: the effects, after the error if the event is refused.
using Outcomes = std::array<std::string, states.size()>;

/// The question `q` of waiter 7, with approver 1 attached. It is queued behind another session's `other`.
QueueDriver driver_in(State state) {
  QueueDriver driver;
  driver.queue.attach(1, std::nullopt);
  if (state == State::queued) {
    ApprovalQueue::Asking other = asking("other", {"lib"});
    other.deadline = at_second(99);
    driver.queue.ask(other, 6);
  }
  ApprovalQueue::Asking question = asking("q");
  question.reviewable = state == State::with_reviewer;
  driver.queue.ask(question, 7);
  if (state >= State::answered) driver.queue.answer(1, {"q", Choice::session}, "p1");
  if (state == State::ended) driver.queue.settled();
  driver.effects();
  return driver;
}

void check_event(const std::function<void(ApprovalQueue&)>& event, const Outcomes& expected) {
  for (const State state : states) {
    const auto column = static_cast<std::size_t>(state);
    CAPTURE(column);
    QueueDriver driver = driver_in(state);
    const std::string error = rpc_error_of([&] { event(driver.queue); });
    const std::string refusal = error == "no error" ? "" : error.substr(0, error.find(':')) + "! ";
    const std::string outcome = refusal + driver.effects();
    CHECK(std::string(trim(outcome)) == expected.at(column));
  }
}

}  // namespace

TEST_CASE("in each state: another question is asked", "[approvals]") {
  check_event([](auto& queue) { queue.ask(asking("new"), 8); },
              {"show new to 1", "", "", "", "show new to 1"});
}

TEST_CASE("in each state: an equal question is asked and both time out", "[approvals]") {
  check_event(
      [](auto& queue) {
        ApprovalQueue::Asking equal = asking("q");
        equal.question.id = "new";
        queue.ask(equal, 8);
        queue.tick(at_second(10));
      },
      {"timed-out q for 7 8", "timed-out q for 7 8", "timed-out q for 7 8 to 1", "timed-out new for 8",
       "show new to 1; timed-out new for 8 to 1"});
}

TEST_CASE("in each state: the waiter leaves", "[approvals]") {
  check_event([](auto& queue) { queue.leave(7, Withdrawal::cancelled); },
              {"cancelled q", "cancelled q", "cancelled q to 1", "", ""});
  check_event([](auto& queue) { queue.leave(7, Withdrawal::run_ended); },
              {"run-ended q", "run-ended q", "run-ended q to 1", "", ""});
  check_event([](auto& queue) { queue.leave(99, Withdrawal::cancelled); }, {});
}

TEST_CASE("in each state: the person answers", "[approvals]") {
  check_event([](auto& queue) { queue.answer(1, {"q", Choice::once}, "p1"); },
              {"unknown-question!", "unknown-question!", "once q by person for 7 to 1", "question-closed!",
               "question-closed!"});
}

TEST_CASE("in each state: an answer comes under another policy", "[approvals]") {
  check_event([](auto& queue) { queue.answer(1, {"q", Choice::once}, "p2"); },
              {"unknown-question!", "unknown-question!", "stale-policy! stale-policy q for 7 to 1",
               "question-closed!", "question-closed!"});
}

TEST_CASE("in each state: an answer is not one that was offered", "[approvals]") {
  for (const Answer& answer : {Answer{"q", Choice::always}, Answer{"q", Choice::once, true}}) {
    check_event([&](auto& queue) { queue.answer(1, answer, "p1"); },
                {"unknown-question!", "unknown-question!", "invalid-choice!", "question-closed!",
                 "question-closed!"});
  }
}

TEST_CASE("in each state: one who is not attached answers", "[approvals]") {
  check_event([](auto& queue) { queue.answer(2, {"q", Choice::once}, "p1"); },
              {"unknown-question!", "unknown-question!", "unknown-question!", "question-closed!",
               "question-closed!"});
}

TEST_CASE("in each state: an answer is settled while another question waits", "[approvals]") {
  check_event(
      [](auto& queue) {
        queue.ask(asking("new"), 8);
        queue.settled();
      },
      {"show new to 1", "", "", "show new to 1", "show new to 1"});
}

TEST_CASE("in each state: the reviewer reports", "[approvals]") {
  check_event([](auto& queue) { queue.reviewed("q", true, "p1"); }, {"once q by reviewer for 7"});
  check_event([](auto& queue) { queue.reviewed("q", false, "p1"); }, {"show q to 1"});
  check_event([](auto& queue) { queue.reviewed("q", true, "p2"); }, {"stale-policy q for 7"});
  check_event([](auto& queue) { queue.reviewed("q", false, "p2"); }, {"stale-policy q for 7"});
}

TEST_CASE("in each state: a policy changes", "[approvals]") {
  check_event([](auto& queue) { queue.policy_changed("app", "p2"); },
              {"stale-policy q for 7", "stale-policy q for 7", "stale-policy q for 7 to 1", "", ""});
  check_event([](auto& queue) { queue.policy_changed("app", "p1"); }, {});
  check_event([](auto& queue) { queue.policy_changed("lib", "p2"); },
              {"", "stale-policy other for 6 to 1; show q to 1", "", "", ""});
}

TEST_CASE("in each state: an approver attaches", "[approvals]") {
  check_event([](auto& queue) { queue.attach(2, std::nullopt); },
              {"", "show other to 2", "show q to 2", "", ""});
  check_event([](auto& queue) { queue.attach(2, "app"); }, {"", "", "show q to 2", "", ""});
  check_event([](auto& queue) { queue.attach(1, std::nullopt); }, {});
}

TEST_CASE("in each state: an approver detaches", "[approvals]") {
  check_event([](auto& queue) { queue.detach(1); },
              {"", "no-approver other for 6; no-approver q for 7", "no-approver q for 7", "", ""});
  check_event([](auto& queue) { queue.detach(2); }, {});
}

TEST_CASE("in each state: time passes", "[approvals]") {
  check_event([](auto& queue) { queue.tick(at_second(9)); }, {});
  check_event([](auto& queue) { queue.tick(at_second(10)); },
              {"timed-out q for 7", "timed-out q for 7", "timed-out q for 7 to 1", "", ""});
}

}  // namespace sbx
