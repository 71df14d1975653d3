#pragma once

#include <string>
#include <vector>

#include "daemon/approvals/approval_queue.hpp"
#include "policy/text.hpp"
#include "tests/unit/support/failure.hpp"

namespace sbx {

constexpr ApprovalQueue::Time at_second(int second) {
  return ApprovalQueue::Time(std::chrono::seconds(second));
}

/// A write under the policy `p1`, equal to no other question, that times out at second 10.
inline ApprovalQueue::Asking asking(const std::string& id, std::vector<std::string> lineage = {"app"}) {
  ApprovalQueue::Asking made{{}, std::move(lineage), at_second(0), at_second(10)};
  made.question.id = id;
  made.question.session = made.lineage.front();
  made.question.policy = "p1";
  made.question.kind = "file";
  made.question.operation = "write";
  made.question.grant = "/srv/" + id;
  made.question.choices = {Choice::deny, Choice::once, Choice::session};
  return made;
}

/// A queue whose effects are read as text.
struct QueueDriver {
  /// Takes them, as in `once a1 by person for 7 to 1; show a2 to 1`: "for" waiters and "to" approvers.
  std::string effects() {
    std::vector<std::string> texts;
    while (const auto effect = queue.take_effect())
      texts.push_back(std::visit([](const auto& one) { return describe(one); }, *effect));
    return join(texts, "; ");
  }

  /// The name of the error, or `accepted`.
  std::string answer(const Answer& given, ApproverId approver = 1, const std::string& policy = "p1") {
    const std::string error = rpc_error_of([&] { queue.answer(approver, given, policy); });
    return error == "no error" ? "accepted" : error.substr(0, error.find(':'));
  }

  ApprovalQueue queue;

 private:
  static std::string listed(std::string text, const std::vector<std::uint64_t>& ids) {
    for (const std::uint64_t id : ids) text += " " + std::to_string(id);
    return ids.empty() ? "" : text;
  }
  static std::string describe(const ApprovalQueue::Review& review) { return "review " + review.question.id; }
  static std::string describe(const ApprovalQueue::Show& show) {
    return "show " + show.question.id + listed(" to", show.approvers);
  }
  static std::string describe(const ApprovalQueue::Answered& answered) {
    return std::string(name_of(answered.answer.choice)) + (answered.answer.retry ? " and retry " : " ") +
           answered.asking.question.id +
           (answered.decider == Decider::person ? " by person" : " by reviewer") +
           listed(" for", answered.waiters) + listed(" to", answered.approvers);
  }
  static std::string describe(const ApprovalQueue::Withdrawn& withdrawn) {
    return std::string(name_of(withdrawn.reason)) + " " + withdrawn.asking.question.id +
           listed(" for", withdrawn.waiters) + listed(" to", withdrawn.approvers);
  }
};

}  // namespace sbx
