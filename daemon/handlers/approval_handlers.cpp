#include "daemon/handlers/broker.hpp"
#include "daemon/handlers/handlers.hpp"
#include "daemon/sessions/proposal.hpp"

#include "policy/secrets/secrets.hpp"

#include <boost/json/value.hpp>

namespace sbx::handle {
namespace {

/// An agent's question ahead of any run. It lives for as long as it waits.
class AccessRequest : public std::enable_shared_from_this<AccessRequest> {
 public:
  AccessRequest(Broker& broker, std::shared_ptr<Session> session, Question question, Responder responder)
      : broker_(broker),
        session_(std::move(session)),
        question_(std::move(question)),
        responder_(std::move(responder)) {}

  void ask() {
    const auto client = responder_.connection();
    if (!client) return;
    if (const auto known = judge()) return reply(*known);
    const auto waiting =
        broker_.approvals.ask(*session_, question_, false, [self = shared_from_this()](const Ruling& ruling) {
          self->responder_.guard(
              [&] { ruling.approval == Approval::stale ? self->ask() : self->reply(ruling.approval); });
        });
    on_close_ = client->on_close([&approvals = broker_.approvals, waiter = waiting.waiter] {
      approvals.leave(waiter, Withdrawal::cancelled);
    });
  }

 private:
  /// The answer, if nobody need or can be asked.
  std::optional<Approval> judge() {
    if (!broker_.open_sessions.is_open(*session_)) return Approval::withdrawn;
    if (question_.kind == "profile") {
      if (question_.grant == session_->policy().profile) return Approval::granted;
      if (session_->parent()) return Approval::never;
      question_.rule = "the profile is " + session_->policy().profile;
    } else {
      const Permission wanted = narrowest_permission(question_.kind, question_.operation, question_.grant);
      const auto refusal = refusal_of(session_->policy(), wanted);
      if (!refusal) return Approval::granted;
      if (refusal->obstacle == Obstacle::fixed || !futility_of(session_->backend(), wanted).empty())
        return Approval::never;
      question_.rule = refusal->rule;
      question_.guarded = refusal->obstacle == Obstacle::guard;
    }
    return broker_.approvals.obstruction(*session_, question_, false);
  }

  void reply(Approval approval) const {
    responder_.reply({{"granted", approval == Approval::granted},
                      {"approval", name_of(approval)},
                      {"explanation", approval == Approval::granted ? "it is allowed" : explain(approval)}});
  }

  Broker& broker_;
  std::shared_ptr<Session> session_;
  Question question_;
  Responder responder_;
  std::shared_ptr<Callback> on_close_;
};

Question question_ahead(const Fields& params, const std::string& directory) {
  Question question;
  question.when = Moment::before_run;
  question.reason = mask_secrets(read_reason(params)).text;
  question.choices = {Choice::deny, Choice::session};
  if (params.text("operation") == "profile") {
    question.kind = "profile";
    question.operation = "switch";
    question.target = params.text("target");

  } else {
    const Permission permission = read_permission(params, directory, Effect::allow);
    question.kind = name_of(kind_of(permission.right));
    question.operation = operation_of(permission.right);
    question.target = permission.target;
    question.choices.push_back(Choice::always);
  }
  question.grant = question.target;
  return question;
}

}  // namespace

void request_access(Broker& broker, const Fields& params, const Responder& responder) {
  const SessionRequest request = read_session_request(params);
  broker.sessions.open(
      request, responder.then(),
      [&broker, question = question_ahead(params, request.directory), responder](const auto& session) {
        if (question.kind == "profile") session->source().require_profile(question.target);
        std::make_shared<AccessRequest>(broker, session, question, responder)->ask();
      });
}

void attach_approver(Broker& broker, const Fields& params, const Responder& responder) {
  broker.approvals.attach(responder.connection(), params.optional_text("session"));
  responder.reply({});
}

void answer_question(Broker& broker, const Fields& params, const Responder& responder) {
  broker.approvals.answer(read_answer(params), responder.connection(),
                          responder.then([responder] { responder.reply({}); }));
}

}  // namespace sbx::handle
