#include "daemon/approvals/run_approvals.hpp"

#include <algorithm>

#include "daemon/sessions/proposal.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/lists.hpp"

namespace sbx {
namespace {

/// Each widens the rules that the run's warden is sent, so a reviewer that approves all must meet a bound.
constexpr std::size_t max_reviews = 1000;
constexpr std::size_t max_remembered_refusals = 4096;

}  // namespace

RunApprovals::RunApprovals(Approvals& approvals, const Session& session, std::string run,
                           const std::string& command, Observer observer)
    : approvals_(approvals),
      session_(session),
      run_(std::move(run)),
      command_(command),
      observer_(std::move(observer)) {}

bool RunApprovals::is_reviewable(const Violation& violation, Moment when, bool retry) const {
  if (violation.obstacle == Obstacle::guard || (when != Moment::in_place && !retry)) return false;
  // A grant covers all below its target, and a write includes reading. Neither may give more than was asked.
  const bool is_file = violation.kind == Kind::file;
  if (is_file && (host_disk().is_directory(violation.target) ||
                  (violation.operation != "read" &&
                   !session_.policy().files.decide(violation.target, Access::read).allowed))) {
    return false;
  }
  return reviewed_.size() < max_reviews &&
         !reviewed_.contains(
             narrowest_permission(name_of(violation.kind), violation.operation, violation.target));
}

bool RunApprovals::waits_for_a_person() const {
  return std::ranges::any_of(pending_, [](const auto& entry) { return entry.second.waiting.has_approver; });
}

Question RunApprovals::compose(const Violation& violation, const Permission& permission, Moment when,
                               bool retry) const {
  Question question;
  question.when = when;
  question.kind = name_of(violation.kind);
  question.operation = violation.operation;
  question.target = violation.target;
  question.grant = permission.target;
  question.rule = violation.rule;
  question.guarded = violation.obstacle == Obstacle::guard;
  question.choices = {Choice::deny, Choice::once, Choice::session, Choice::always};
  if (!is_worth_keeping(permission, session_.source().home()))
    question.choices = {Choice::deny, Choice::once};
  if (when == Moment::after_failure && !retry) std::erase(question.choices, Choice::once);
  question.retry = retry;
  question.run = run_;
  question.command = command_;
  question.program = violation.program;
  return question;
}

RunApprovals::Ticket RunApprovals::ask(const Violation& violation, Moment when, bool retry,
                                       const Approvals::Ruled& ruled, bool may_review) {
  const auto permission = propose(violation, session_.source().home());
  const bool reviewable = permission && may_review && is_reviewable(violation, when, retry);
  Question question = permission ? compose(violation, *permission, when, retry) : Question();
  std::optional<Approval> known = Approval::never;
  // With nothing to offer but a no, there is nothing to ask.
  if (permission)
    known = question.choices.size() == 1 ? Approval::not_asked
                                         : approvals_.obstruction(session_, question, reviewable);
  if (const auto earlier = permission ? refused_.find(*permission) : refused_.end();
      earlier != refused_.end())
    known = earlier->second;
  if (!known && !asking_) known = Approval::withdrawn;
  if (known) {
    ruled({*known});
    return 0;
  }
  const Ticket ticket = ++last_ticket_;
  auto waiting = approvals_.ask(session_, question, reviewable,
                                [this, ticket, reviewable,
                                 exact = narrowest_permission(name_of(violation.kind), violation.operation,
                                                              violation.target)](const Ruling& ruling) {
                                  // A shared question was about another target, and a stale one must be asked
                                  // afresh.
                                  const bool heard = ruling.once ? ruling.once->permission == exact
                                                                 : ruling.approval != Approval::stale;
                                  if (reviewable && heard) reviewed_.insert(exact);
                                  settle(ticket, ruling);
                                });
  // A yes to a write with a login is for that one request.
  const bool widens = violation.kind != Kind::credential || violation.operation == "read";
  await(ticket, std::move(question), {std::move(waiting), *permission, when, ruled, widens});
  return ticket;
}

void RunApprovals::ask_before_run(Question question, bool reviewable, const Approvals::Ruled& ruled) {
  if (const auto known = approvals_.obstruction(session_, question, reviewable)) return ruled({*known});
  question.run = run_;
  const Ticket ticket = ++last_ticket_;
  auto waiting = approvals_.ask(session_, question, reviewable, [this, ticket](const Ruling& ruling) {
    const bool is_late = ruling.once && ruling.policy != session_.identity();
    if (is_late) record_stale(ruling);
    Ruling plain = ruling;
    if (is_late) plain.approval = Approval::stale;
    settle(ticket, std::move(plain));
  });
  Pending pending{std::move(waiting), {Right::command, question.grant}, question.when, ruled, false};
  await(ticket, std::move(question), std::move(pending));
}

void RunApprovals::ask_about_change(Question question, const Approvals::Ruled& ruled) {
  question.command = command_;
  asking_ ? ask_before_run(std::move(question), false, ruled) : ruled({Approval::withdrawn});
}

void RunApprovals::await(Ticket ticket, Question question, Pending pending) {
  question.id = pending.waiting.question;
  const bool is_news = !waits_on(question.id);
  pending_[ticket] = std::move(pending);
  if (is_news) observer_.waiting(question);
}

bool RunApprovals::waits_on(const std::string& question) const {
  return std::ranges::any_of(pending_,
                             [&](const auto& entry) { return entry.second.waiting.question == question; });
}

void RunApprovals::settle(Ticket ticket, Ruling ruling) {
  const Pending pending = std::move(pending_.extract(ticket).mapped());
  if (ruling.once && pending.widens && !contains(once_grants(), *ruling.once)) {
    if (once_.add(*ruling.once, ruling.policy, session_.identity())) {
      has_widened_ = true;
      observer_.widened();
    } else {
      record_stale(ruling);
      ruling.approval = Approval::stale;
    }
  }
  const bool is_no = ruling.approval == Approval::refused || ruling.approval == Approval::timed_out;
  if (is_no && refused_.size() < max_remembered_refusals) refused_[pending.permission] = ruling.approval;
  if (!waits_on(pending.waiting.question)) observer_.resumed(pending.waiting.question, ruling.approval);
  pending.ruled(ruling);
}

void RunApprovals::withdraw(Ticket ticket, Withdrawal reason) {
  const auto pending = pending_.find(ticket);
  if (pending == pending_.end()) return;
  approvals_.leave(pending->second.waiting.waiter, reason);
  settle(ticket, {Approval::withdrawn});
}

void RunApprovals::withdraw_in_place() {
  for (const auto& [ticket, pending] : std::map(pending_)) {
    if (pending.when == Moment::in_place) withdraw(ticket, Withdrawal::run_ended);
  }
}

void RunApprovals::withdraw_all(Withdrawal reason) {
  while (!pending_.empty()) withdraw(pending_.begin()->first, reason);
}

}  // namespace sbx
