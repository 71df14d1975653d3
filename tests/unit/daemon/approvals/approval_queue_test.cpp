// How the approval queue treats several questions, waiters and approvers.

#include "tests/catch.hpp"
#include "tests/unit/support/queue_driver.hpp"

namespace sbx {
namespace {

struct Attended : QueueDriver {
  Attended() { queue.attach(1, std::nullopt); }

  /// Denies all, and returns their ids in the order shown.
  std::string deny_all() {
    std::vector<std::string> order;
    while (const Question* shown = queue.shown()) {
      order.push_back(shown->id);
      queue.answer(1, {order.back(), Choice::deny}, "p1");
      queue.settled();
    }
    return join(order, " ");
  }
};

}  // namespace

TEST_CASE_METHOD(Attended, "equal questions share one answer", "[approvals]") {
  ApprovalQueue::Asking second = asking("a1");
  second.question.id = "a2";
  second.question.target = "/srv/a1/another-file";
  second.question.run = "r2";
  CHECK(queue.ask(asking("a1"), 7) == "a1");
  CHECK(queue.ask(second, 8) == "a1");
  CHECK(answer({"a1", Choice::session}) == "accepted");
  CHECK(effects() == "show a1 to 1; session a1 by person for 7 8 to 1");
}

TEST_CASE_METHOD(Attended, "questions that differ in what a yes means are asked apart", "[approvals]") {
  std::vector<ApprovalQueue::Asking> all(8, asking("a"));
  all[1].question.session = "lib";
  all[2].question.policy = "p2";
  all[3].question.when = Moment::after_failure;
  all[4].question.kind = "socket";
  all[5].question.operation = "read";
  all[6].question.grant = "/srv";
  all[7].question.retry = true;
  for (WaiterId waiter = 0; waiter < all.size(); ++waiter) queue.ask(all[waiter], waiter);
  CHECK(queue.size() == all.size());
}

TEST_CASE_METHOD(Attended, "a shared question stays until its last waiter leaves", "[approvals]") {
  queue.ask(asking("a1"), 7);
  queue.ask(asking("a1"), 8);
  queue.leave(7, Withdrawal::cancelled);
  CHECK(effects() == "show a1 to 1");
  queue.leave(8, Withdrawal::run_ended);
  CHECK(effects() == "run-ended a1 to 1");
}

TEST_CASE_METHOD(Attended, "a question outlives an approver while another is attached", "[approvals]") {
  queue.attach(2, std::nullopt);
  queue.ask(asking("a1"), 7);
  queue.detach(1);
  CHECK(answer({"a1", Choice::once}, 1) == "unknown-question");
  CHECK(answer({"a1", Choice::once}, 2) == "accepted");
  CHECK(effects() == "show a1 to 1 2; once a1 by person for 7 to 2");
}

TEST_CASE_METHOD(QueueDriver, "an approver of one session serves it and its descendants", "[approvals]") {
  queue.attach(1, "app");
  queue.attach(2, "helper");
  queue.ask(asking("a1", {"lib"}), 6);
  queue.ask(asking("a2", {"app"}), 7);
  queue.ask(asking("a3", {"helper", "app"}), 8);
  CHECK(effects() == "no-approver a1 for 6; show a2 to 1");
  CHECK(answer({"a2", Choice::once}, 2) == "unknown-question");
  queue.leave(7, Withdrawal::cancelled);
  CHECK(effects() == "cancelled a2 to 1; show a3 to 1 2");
}

TEST_CASE_METHOD(QueueDriver, "a reviewer works without an approver but cannot escalate", "[approvals]") {
  ApprovalQueue::Asking question = asking("a1");
  question.reviewable = true;
  queue.ask(question, 7);
  queue.reviewed("a1", false, "p1");
  CHECK(effects() == "review a1; no-approver a1 for 7");
  question.question.id = "a2";
  question.question.retry = true;
  queue.ask(question, 8);
  queue.reviewed("a2", true, "p1");
  CHECK(effects() == "review a2; once and retry a2 by reviewer for 8");
}

TEST_CASE_METHOD(Attended, "a refused answer leaves the question open", "[approvals]") {
  ApprovalQueue::Asking question = asking("a1");
  question.question.retry = true;
  queue.ask(question, 7);
  CHECK(answer({"a9", Choice::once}) == "unknown-question");
  CHECK(answer({"a1", Choice::always}) == "invalid-choice");
  CHECK(answer({"a1", Choice::deny, true}) == "invalid-choice");
  CHECK(answer({"a1", Choice::once, true}) == "accepted");
  CHECK(effects() == "show a1 to 1; once and retry a1 by person for 7 to 1");
}

TEST_CASE_METHOD(Attended, "a late answer is told how its question ended", "[approvals]") {
  queue.ask(asking("a1"), 7);
  queue.policy_changed("app", "p2");
  queue.ask(asking("a2"), 8);
  queue.tick(at_second(10));
  effects();
  CHECK(answer({"a1", Choice::once}) == "stale-policy");
  CHECK(answer({"a2", Choice::once}) == "question-closed");
  CHECK(effects().empty());
}

TEST_CASE_METHOD(Attended, "only the latest ended questions are remembered", "[approvals]") {
  for (WaiterId waiter = 0; waiter < 2000; ++waiter) {
    queue.ask(asking("a" + std::to_string(waiter)), waiter);
    queue.leave(waiter, Withdrawal::cancelled);
  }
  CHECK(answer({"a0", Choice::once}) == "unknown-question");
  CHECK(answer({"a1999", Choice::once}) == "question-closed");
}

TEST_CASE_METHOD(Attended, "the next deadline is the earliest of all", "[approvals]") {
  CHECK_FALSE(queue.next_deadline().has_value());
  ApprovalQueue::Asking hurried = asking("a2");
  hurried.deadline = at_second(3);
  queue.ask(asking("a1"), 7);
  queue.ask(hurried, 8);
  CHECK((queue.next_deadline() == at_second(3)));
  queue.tick(at_second(3));
  CHECK((queue.next_deadline() == at_second(10)));
}

TEST_CASE_METHOD(Attended, "sessions take turns and each keeps its order", "[approvals]") {
  WaiterId waiter = 0;
  for (const std::string id : {"a1", "a2", "a3", "a4", "b1", "b2", "c1"})
    queue.ask(asking(id, {id.substr(0, 1)}), ++waiter);
  CHECK(deny_all() == "a1 b1 c1 a2 b2 a3 a4");
}

TEST_CASE_METHOD(Attended, "child sessions win their family no extra turns", "[approvals]") {
  WaiterId waiter = 0;
  for (const std::string id : {"a1", "a2", "a3"}) queue.ask(asking(id, {"child-" + id, "a"}), ++waiter);
  for (const std::string id : {"b1", "b2"}) queue.ask(asking(id, {"b"}), ++waiter);
  CHECK(deny_all() == "a1 b1 a2 b2 a3");
}

TEST_CASE_METHOD(Attended, "a family at its limit of questions holds up no other", "[approvals]") {
  for (WaiterId waiter = 0; waiter < ApprovalQueue::max_questions_per_session; ++waiter)
    queue.ask(asking("a" + std::to_string(waiter)), waiter);
  CHECK(effects() == "show a0 to 1");
  ApprovalQueue::Asking extra = asking("extra", {"helper", "app"});
  extra.reviewable = true;
  queue.ask(extra, 100);
  CHECK(effects() == "too-many extra for 100");
  CHECK(queue.ask(asking("a5"), 101) == "a5");
  queue.ask(asking("b1", {"lib"}), 102);
  queue.leave(0, Withdrawal::cancelled);
  queue.ask(extra, 103);
  CHECK(effects() == "cancelled a0 to 1; show b1 to 1; review extra");
}

}  // namespace sbx
