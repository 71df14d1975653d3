#include "daemon/approvals/approval_queue.hpp"

#include <algorithm>
#include <tuple>

#include "policy/lists.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {
namespace {

constexpr std::size_t remembered = 1024;

bool shares_answer(const Question& one, const Question& other) {
  const auto essence = [](const Question& question) {
    return std::tie(question.session, question.policy, question.when, question.kind, question.operation,
                    question.grant, question.retry, question.directory);
  };
  // A yes that can only be for one run is for that run alone: its command may be masked, or leave the
  // sandbox.
  const auto is_personal = [](const Question& question) {
    return !question.paths.empty() ||
           (question.kind == name_of(Kind::command) && !contains(question.choices, Choice::session));
  };
  return essence(one) == essence(other) && !is_personal(one) && !is_personal(other);
}

}  // namespace

std::string ApprovalQueue::ask(Asking asking, WaiterId waiter) {
  const auto equal = std::ranges::find_if(
      open_, [&](const Open& open) { return shares_answer(open.asking.question, asking.question); });
  if (equal != open_.end()) {
    equal->waiters.push_back(waiter);
    return equal->asking.question.id;
  }
  const bool full = is_full(asking.lineage);
  std::string id = asking.question.id;
  const State state = asking.reviewable ? State::with_reviewer : State::queued;
  const auto added = open_.insert(open_.end(), {std::move(asking), state, {waiter}});
  if (full) {
    withdraw(added, Withdrawal::too_many);
  } else if (state == State::with_reviewer) {
    effects_.emplace_back(Review{added->asking.question});
  }
  advance();
  return id;
}

bool ApprovalQueue::is_full(const std::vector<std::string>& lineage) const {
  const auto of_family = std::ranges::count_if(
      open_, [&](const Open& open) { return open.asking.lineage.back() == lineage.back(); });
  return static_cast<std::size_t>(of_family) >= max_questions_per_session;
}

void ApprovalQueue::leave(WaiterId waiter, Withdrawal reason) {
  for (Open& open : open_) std::erase(open.waiters, waiter);
  withdraw_if(reason, [](const Open& open) { return open.waiters.empty(); });
  advance();
}

void ApprovalQueue::answer(ApproverId approver, const Answer& answer, const std::string& policy) {
  const auto open = position_of(answer.id);
  if (open == open_.end() || open->state != State::shown ||
      !contains(approvers_for(open->asking.lineage), approver)) {
    reject_late(answer.id);
  }
  const Question& question = open->asking.question;
  if (question.policy != policy) {
    policy_changed(std::string(question.session), policy);
    reject_late(answer.id);
  }
  if (!contains(question.choices, answer.choice)) {
    throw RpcError(Fault::invalid_choice,
                   "that choice was not offered; pick one of the question's \"choices\"");
  }
  if (answer.retry && (!question.retry || answer.choice == Choice::deny)) {
    throw RpcError(Fault::invalid_choice, "no retry was offered for this answer; send it without \"retry\"");
  }
  if ((answer.everywhere && answer.choice != Choice::always) ||
      (answer.silent && (answer.choice != Choice::deny || !contains(question.choices, Choice::always)))) {
    throw RpcError(Fault::invalid_choice,
                   R"("everywhere" goes with "always", and "silent" with "deny" where "always" is offered)");
  }
  settling_ = true;
  conclude(open, answer, Decider::person);
}

void ApprovalQueue::reject_late(const std::string& id) const {
  const auto ended = std::ranges::find(ended_, id, &std::pair<std::string, bool>::first);
  if (ended == ended_.end()) throw RpcError(Fault::unknown_question, "no such question is being asked");
  if (ended->second)
    throw RpcError(Fault::stale_policy,
                   "the policy changed after " + id + " was asked, so nothing was granted");
  throw RpcError(Fault::question_closed, id + " has ended, so this answer changed nothing");
}

void ApprovalQueue::settled() {
  settling_ = false;
  advance();
}

void ApprovalQueue::reviewed(const std::string& id, bool approved, const std::string& policy) {
  const auto open = position_of(id);
  if (open == open_.end() || open->state != State::with_reviewer) return;
  if (open->asking.question.policy != policy) {
    withdraw(open, Withdrawal::stale_policy);
  } else if (approved) {
    conclude(open, {id, Choice::once, open->asking.question.retry}, Decider::reviewer);
  } else {
    open->state = State::queued;
  }
  advance();
}

void ApprovalQueue::policy_changed(const std::string& session, const std::string& policy) {
  withdraw_if(Withdrawal::stale_policy, [&](const Open& open) {
    return open.asking.question.session == session && open.asking.question.policy != policy;
  });
  advance();
}

void ApprovalQueue::attach(ApproverId approver, std::optional<std::string> session) {
  if (!approvers_.emplace(approver, std::move(session)).second) return;
  const auto open = std::ranges::find(open_, State::shown, &Open::state);
  if (open != open_.end() && contains(approvers_for(open->asking.lineage), approver)) {
    effects_.emplace_back(Show{open->asking.question, {approver}});
  }
}

void ApprovalQueue::detach(ApproverId approver) {
  approvers_.erase(approver);
  advance();
}

void ApprovalQueue::tick(Time now) {
  withdraw_if(Withdrawal::timed_out, [&](const Open& open) { return open.asking.deadline <= now; });
  advance();
}

std::optional<ApprovalQueue::Effect> ApprovalQueue::take_effect() {
  if (effects_.empty()) return std::nullopt;
  Effect effect = std::move(effects_.front());
  effects_.pop_front();
  return effect;
}

std::optional<ApprovalQueue::Time> ApprovalQueue::next_deadline() const {
  const auto first =
      std::ranges::min_element(open_, {}, [](const Open& open) { return open.asking.deadline; });
  return first == open_.end() ? std::nullopt : std::optional(first->asking.deadline);
}

const Question* ApprovalQueue::find(const std::string& id) const {
  const auto open =
      std::ranges::find_if(open_, [&](const Open& one) { return one.asking.question.id == id; });
  return open == open_.end() ? nullptr : &open->asking.question;
}

std::vector<Question> ApprovalQueue::questions() const {
  std::vector<Question> all;
  all.reserve(open_.size());
  for (const Open& open : open_) all.push_back(open.asking.question);
  return all;
}

const Question* ApprovalQueue::shown() const {
  const auto open = std::ranges::find(open_, State::shown, &Open::state);
  return open == open_.end() ? nullptr : &open->asking.question;
}

std::vector<ApproverId> ApprovalQueue::approvers_for(const std::vector<std::string>& lineage) const {
  std::vector<ApproverId> fitting;
  for (const auto& [approver, session] : approvers_) {
    if (!session || contains(lineage, *session)) fitting.push_back(approver);
  }
  return fitting;
}

ApprovalQueue::Position ApprovalQueue::position_of(const std::string& id) {
  return std::ranges::find_if(open_, [&](const Open& open) { return open.asking.question.id == id; });
}

void ApprovalQueue::remember(const std::string& id, bool stale) {
  if (ended_.size() == remembered) ended_.pop_front();
  ended_.emplace_back(id, stale);
}

void ApprovalQueue::withdraw(Position open, Withdrawal reason) {
  remember(open->asking.question.id, reason == Withdrawal::stale_policy);
  auto approvers =
      open->state == State::shown ? approvers_for(open->asking.lineage) : std::vector<ApproverId>();
  effects_.emplace_back(
      Withdrawn{std::move(open->asking), reason, std::move(open->waiters), std::move(approvers)});
  open_.erase(open);
}

template <typename Test>
void ApprovalQueue::withdraw_if(Withdrawal reason, Test test) {
  for (auto next = open_.begin(); next != open_.end();) {
    if (const auto open = next++; test(*open)) withdraw(open, reason);
  }
}

void ApprovalQueue::conclude(Position open, const Answer& answer, Decider decider) {
  remember(answer.id, false);
  auto approvers =
      open->state == State::shown ? approvers_for(open->asking.lineage) : std::vector<ApproverId>();
  effects_.emplace_back(
      Answered{std::move(open->asking), answer, decider, std::move(open->waiters), std::move(approvers)});
  open_.erase(open);
}

void ApprovalQueue::advance() {
  withdraw_if(Withdrawal::no_approver, [&](const Open& open) {
    return open.state != State::with_reviewer && !has_approver(open.asking.lineage);
  });
  if (settling_ || shown() != nullptr) return;
  // The oldest question of the family that has gone longest without a turn.
  const auto wait_of = [&](const Open& open) {
    return open.state != State::queued
               ? -1
               : std::find(served_.rbegin(), served_.rend(), open.asking.lineage.back()) - served_.rbegin();
  };
  const auto next = std::ranges::max_element(open_, {}, wait_of);
  if (next == open_.end() || next->state != State::queued) return;
  next->state = State::shown;
  std::erase(served_, next->asking.lineage.back());
  if (served_.size() == remembered) served_.pop_front();
  served_.push_back(next->asking.lineage.back());
  effects_.emplace_back(Show{next->asking.question, approvers_for(next->asking.lineage)});
}

}  // namespace sbx
