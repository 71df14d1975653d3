#include "daemon/approvals/approvals.hpp"

#include <algorithm>

#include "daemon/loop/log.hpp"
#include "daemon/rpc/connection.hpp"
#include "daemon/sessions/proposal.hpp"
#include "policy/lists.hpp"
#include "policy/text.hpp"
#include "protocol/messages/grant_json.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {
namespace {

constexpr double seconds_for_a_review = 15;

bool has_reviewer(const Session& session) {
  const auto& reviewer = session.policy().approvals.reviewer;
  return reviewer && !reviewer->empty();
}

bool approves(const HelperProcess::Reply& reply) {
  if (!reply.failure.empty()) {
    log_error("the reviewer failed: " + reply.failure);
  } else if (reply.said != "approve" && reply.said != "escalate") {
    log_error("the reviewer said: " + printable(reply.said, 200));
  }
  return reply.failure.empty() && reply.said == "approve";
}

Approval approval_for(Withdrawal reason) {
  switch (reason) {
    case Withdrawal::timed_out: return Approval::timed_out;
    case Withdrawal::stale_policy: return Approval::stale;
    case Withdrawal::no_approver: return Approval::no_approver;
    default: return Approval::withdrawn;
  }
}

Permission permission_in(const Question& question) {
  return narrowest_permission(question.kind, question.operation, question.grant);
}

json::object event_with(std::string_view name, const json::object& fields) {
  json::object event{{"event", name}};
  event.insert(fields.begin(), fields.end());
  return event;
}

}  // namespace

Approvals::Approvals(EventLoop& loop, Children& children, const DaemonPaths& paths, Ledger& ledger,
                     Events& events, const SessionTable& sessions, Grants& grants, PolicyChanges& changes)
    : loop_(loop),
      children_(children),
      ledger_(ledger),
      events_(events),
      sessions_(sessions),
      grants_(grants),
      changes_(changes),
      popups_(loop, children, paths, sessions, queue_, [this] { schedule(); }),
      deadline_(loop) {}

void Approvals::record_stale(const Ruling& ruling, const Session& session, const std::string& run) {
  if (ruling.once) grants_.record(*ruling.once, "stale", "rule", session.name(), run);
}

std::optional<Approval> Approvals::obstruction(const Session& session, const Question& question,
                                               bool reviewable) const {
  if (question.kind != "profile" && contains(question.choices, Choice::always) &&
      grants_.is_silenced(session, permission_in(question)))
    return Approval::refused;
  if (!session.policy().approvals.asks()) return Approval::non_interactive;
  // Else a flood of refusals would become a flood of questions that are withdrawn at once.
  if (queue_.is_full(session.lineage())) return Approval::withdrawn;
  if (queue_.has_approver(session.lineage()) || (reviewable && has_reviewer(session)) ||
      popups_.can_open(session))
    return std::nullopt;
  return Approval::no_approver;
}

Approvals::Waiting Approvals::ask(const Session& session, Question question, bool reviewable, Ruled ruled) {
  question.id = ledger_.new_id('a');
  question.session = session.name();
  question.workspace = session.source().workspace();
  question.policy = session.identity();
  const WaiterId waiter = ++last_id_;
  waiters_[waiter] = {session.name(), std::move(ruled)};
  popups_.stand_in(session, ++last_id_);
  const Clock::time_point now = Clock::now();
  std::string id = queue_.ask(
      {std::move(question), session.lineage(), now, now + from_seconds(session.policy().approvals.seconds()),
       reviewable && has_reviewer(session)},
      waiter);
  schedule();
  return {waiter, std::move(id), queue_.has_approver(session.lineage())};
}

void Approvals::leave(WaiterId waiter, Withdrawal reason) {
  waiters_.erase(waiter);
  queue_.leave(waiter, reason);
  schedule();
}

void Approvals::policy_changed(const Session& session, const std::shared_ptr<ChangeOutcome>& /*outcome*/,
                               const Countdown& /*done*/) {
  queue_.policy_changed(session.name(), session.identity());
  schedule();
}

void Approvals::closing(const Session& session, const Countdown& /*done*/) {
  std::vector<WaiterId> ours;
  for (const auto& [id, waiter] : waiters_) {
    if (waiter.session == session.name()) ours.push_back(id);
  }
  for (const WaiterId waiter : ours) queue_.leave(waiter, Withdrawal::cancelled);
  rule(ours, {Approval::withdrawn});
  popups_.closing(session);
  schedule();
}

void Approvals::attach(const std::shared_ptr<Connection>& connection, std::optional<std::string> session) {
  if (std::ranges::any_of(approvers_,
                          [&](const auto& entry) { return entry.second.connection.lock() == connection; })) {
    throw RpcError(Fault::invalid_params, "this connection is an approver already");
  }
  const ApproverId id = ++last_id_;
  approvers_[id] = {connection, session, connection->on_close([this, id] {
                      queue_.detach(id);
                      schedule();
                      approvers_.erase(id);
                    })};
  queue_.attach(id, std::move(session));
  schedule();
}

std::string Approvals::identity_of(const std::string& question) const {
  const Question* open = queue_.find(question);
  const auto session = open != nullptr ? sessions_.named(open->session) : nullptr;
  return session ? session->identity() : "";
}

void Approvals::answer(const Answer& answer, const std::shared_ptr<Connection>& connection, Done done) {
  const auto approver = std::ranges::find_if(
      approvers_, [&](const auto& entry) { return entry.second.connection.lock() == connection; });
  if (approver == approvers_.end()) throw RpcError(Fault::forbidden, "call approver.attach first");
  schedule();
  queue_.answer(approver->first, answer, identity_of(answer.id));
  answerer_ = std::move(done);
  // At once, so that nothing can change the policy between the check of its identity and the grant.
  drain();
}

/// Effects wait for the loop's next turn, so that no callback runs inside the call that caused it.
void Approvals::schedule() {
  if (std::exchange(scheduled_, true)) return;
  loop_.post([this] {
    scheduled_ = false;
    drain();
  });
}

void Approvals::drain() {
  while (const auto effect = queue_.take_effect())
    std::visit([this](const auto& one) { carry_out(one); }, *effect);
  popups_.follow([this](const Session& session) {
    return std::ranges::any_of(approvers_, [&](const auto& entry) {
      return contains(session.lineage(), entry.second.session.value_or(session.name()));
    });
  });
  if (const auto next = queue_.next_deadline()) {
    deadline_.start(*next - Clock::now(), [this] {
      queue_.tick(Clock::now());
      drain();
    });
  } else {
    deadline_.stop();
  }
  if (std::exchange(announced_size_, queue_.size()) == queue_.size() || queue_.shown() == nullptr) return;
  std::vector<ApproverId> all;
  all.reserve(approvers_.size());
  for (const auto& [id, approver] : approvers_) all.push_back(id);
  tell(all, {{"event", "queue"}, {"waiting", queue_.size() - 1}});
}

void Approvals::tell(const std::vector<ApproverId>& approvers, const json::object& event) {
  for (const ApproverId id : approvers) {
    const auto approver = approvers_.find(id);
    const auto connection = approver == approvers_.end() ? nullptr : approver->second.connection.lock();
    if (connection) connection->push(notification_line("approval", event));
  }
}

void Approvals::rule(const std::vector<WaiterId>& waiters, const Ruling& ruling) {
  for (const WaiterId id : waiters) {
    if (const auto waiter = waiters_.extract(id)) waiter.mapped().ruled(ruling);
  }
}

void Approvals::record(const ApprovalQueue::Asking& asking, std::string_view outcome,
                       std::string_view decided_by) {
  json::object details = to_json(asking.question);
  for (const char* key : {"session", "choices", "retry", "workspace", "diff"}) details.erase(key);
  details["answer"] = outcome;
  details["decidedBy"] = decided_by;
  details["durationMs"] = milliseconds_since(asking.asked);
  events_.publish(Event::question_ended, asking.question.session, std::move(details));
}

void Approvals::carry_out(const ApprovalQueue::Review& review) {
  const std::string& id = review.question.id;
  const auto reviewed = [this, id](bool approved) {
    queue_.reviewed(id, approved, identity_of(id));
    schedule();
    reviews_.erase(id);
  };
  const auto session = sessions_.named(review.question.session);
  if (!session || queue_.find(id) == nullptr || session->identity() != review.question.policy)
    return reviewed(false);
  // The reviewer is shown what its yes would give, which is the target alone.
  Question question = review.question;
  question.grant = question.target;
  question.choices = {Choice::once};
  try {
    reviews_.try_emplace(id, loop_, children_, session->sandbox(), *session->policy().approvals.reviewer,
                         session->outside_environment(), json_line(event_with("ask", to_json(question))),
                         seconds_for_a_review,
                         [reviewed](const HelperProcess::Reply& reply) { reviewed(approves(reply)); });
  } catch (const std::exception& error) {
    log_error(std::string("the reviewer: ") + error.what());
    reviewed(false);
  }
}

void Approvals::carry_out(const ApprovalQueue::Show& show) {
  json::object event = event_with("ask", to_json(show.question));
  event["waiting"] = std::max<std::size_t>(queue_.size(), 1) - 1;
  announced_size_ = queue_.size();
  tell(show.approvers, event);
}

void Approvals::carry_out(const ApprovalQueue::Withdrawn& withdrawn) {
  const std::string& id = withdrawn.asking.question.id;
  reviews_.erase(id);
  tell(withdrawn.approvers, {{"event", "withdrawn"}, {"id", id}, {"reason", name_of(withdrawn.reason)}});
  record(withdrawn.asking, name_of(withdrawn.reason),
         withdrawn.reason == Withdrawal::timed_out ? "time-out" : "rule");
  rule(withdrawn.waiters, {approval_for(withdrawn.reason)});
}

void Approvals::carry_out(const ApprovalQueue::Answered& answered) {
  if (answered.answer.choice <= Choice::once && !answered.answer.silent) return conclude(answered, {});
  try {
    apply(answered, [this, answered](const ChangeOutcome& change) { conclude(answered, change); });
  } catch (const std::exception&) {
    conclude(answered, {std::current_exception()});
  }
}

void Approvals::apply(const ApprovalQueue::Answered& answered, const Changed& then) {
  const Question& question = answered.asking.question;
  const auto session = sessions_.require(question.session);
  if (question.kind == "profile") return changes_.reload(session, question.grant, then);
  const Span span = answered.answer.choice == Choice::always ? Span::always : Span::session;
  const Permission permission = permission_in(question);
  if (answered.answer.silent) return grants_.add(session, grants_.draft_silence(*session, permission), then);
  grants_.add(session,
              answered.answer.everywhere ? grants_.draft_everywhere(*session, Effect::allow, permission)
                                         : grants_.draft(*session, Effect::allow, permission, span),
              then);
}

void Approvals::conclude(const ApprovalQueue::Answered& answered, const ChangeOutcome& change) {
  const std::exception_ptr& failure = change.failure;
  const Question& question = answered.asking.question;
  const bool by_person = answered.decider == Decider::person;
  const auto session = sessions_.named(question.session);
  Ruling ruling{Approval::granted, answered.answer.retry, std::nullopt, change.identity, answered.decider};
  if (answered.answer.choice == Choice::deny) ruling.approval = Approval::refused;
  // Nothing was granted, so the waiters are judged afresh and ask again.
  if (failure || !session) ruling.approval = Approval::stale;
  if (session && answered.answer.choice == Choice::once) {
    const std::string& target = by_person ? question.grant : question.target;
    ruling.once = grants_.draft(*session, Effect::allow,
                                narrowest_permission(question.kind, question.operation, target), Span::once);
    ruling.policy = question.policy;
    grants_.record(*ruling.once, "made", by_person ? "person" : "reviewer", question.session, question.run);
  }
  record(answered.asking, failure ? "failed" : name_of(answered.answer.choice),
         by_person ? "person" : "reviewer");
  rule(answered.waiters, ruling);
  if (!by_person) return;
  std::exchange(answerer_, {})(failure);
  tell(answered.approvers,
       failure ? json::object{{"event", "withdrawn"}, {"id", question.id}, {"reason", "not-granted"}}
               : json::object{{"event", "answered"}, {"id", question.id}});
  queue_.settled();
  schedule();
}

}  // namespace sbx
