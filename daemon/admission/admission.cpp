#include "daemon/admission/admission.hpp"

#include <utility>
#include "daemon/report/description.hpp"
#include "daemon/sessions/proposal.hpp"
#include "policy/secrets/secrets.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

/// A person is shown the whole command, so one beyond this is not asked about.
constexpr std::size_t longest_asked = std::size_t{32} << 10U;

}  // namespace

Admission::Admission(EventLoop& loop, Children& children, const Session& session, const RunSpec& spec,
                     RunApprovals& approvals, RunRecord& record, Observer observer)
    : loop_(loop),
      children_(children),
      session_(session),
      spec_(spec),
      approvals_(approvals),
      record_(record),
      observer_(std::move(observer)),
      later_(loop) {}

bool Admission::begin() {
  const bool has_guard = must_consult();
  if ((has_guard && rules().guard.mode != GuardMode::shadow) ||
      spec_.judge(rules()).clearance != Clearance::allow) {
    // The client hears the run's id first.
    later_.start({}, [this] { guarded(observer_.failed, [this] { decide(); }); });
    return false;
  }
  // After the command has been started, so that it is not delayed.
  if (has_guard) later_.start({}, [this] { consult(); });
  return true;
}

void Admission::cancel() {
  cancelled_ = true;
  later_.stop();
  if (guard_) guard_->give_up();
}

bool Admission::must_consult() const {
  return rules().guard.exists() && (!guard_ || guard_->rules() != rules().guard);
}

void Admission::consult() {
  if (!must_consult()) return;
  guard_ = std::make_unique<Guard>(loop_, children_, session_, spec_, record_.id(), [this] {
    guard_->is_shadow() ? observer_.shadowed() : guarded(observer_.failed, [this] { decide(); });
  });
}

Admission::Standing Admission::standing() const {
  PartDecision decision = spec_.judge(rules());
  if (!guard_ || guard_->rules() != rules().guard || guard_->is_shadow() ||
      decision.clearance == Clearance::deny)
    return {std::move(decision)};
  const Opinion& opinion = guard_->opinion().value();
  if (opinion.clearance == Clearance::allow) return {std::move(decision)};
  std::string reason =
      opinion.failed ? "the guard failed" : "the guard says " + std::string(name_of(opinion.clearance));
  if (!opinion.reason.empty()) reason += ": " + opinion.reason;
  return {{spec_.text, opinion.clearance, std::move(reason), opinion.clearance == Clearance::deny}, true};
}

bool Admission::can_be_granted(const Standing& standing) const {
  return !standing.decision.is_final && !standing.by_guard && !spec_.is_outside &&
         spec_.text == spec_.discreet && can_be_remembered(spec_.text);
}

Violation Admission::violation_of(const Standing& standing) const {
  PartDecision decision = standing.decision;
  if (spec_.text != spec_.discreet) decision.text = spec_.discreet;
  return command_violation(decision);
}

bool Admission::still_holds() const {
  const Clearance clearance = spec_.judge(rules()).clearance;
  return clearance == Clearance::allow || (clearance == Clearance::ask && was_approved_);
}

void Admission::decide() {
  if (cancelled_) return;
  if (must_consult() && spec_.judge(rules()).clearance != Clearance::deny) {
    consult();
    if (!guard_->is_shadow()) return;
  }
  const Standing present = standing();
  switch (present.decision.clearance) {
    case Clearance::allow: return observer_.decided(true);
    case Clearance::ask: return ask(present);
    case Clearance::deny:
      return refuse(present, can_be_granted(present) ? Approval::not_asked : Approval::never);
  }
}

void Admission::ask(const Standing& standing) {
  const Masked shown = mask_secrets(spec_.discreet);
  if (!shown.obscures.empty() || shown.text.size() > longest_asked) {
    const std::string why =
        shown.obscures.empty()
            ? "it is longer than the 32 KiB that a question shows; put its data in a file"
            : "with its secrets masked the user could not tell what it does: " + shown.obscures +
                  "; give each secret as plain text, or leave it out";
    return refuse({{spec_.text, Clearance::deny, "it needs the user's yes, but " + why, true}},
                  Approval::never);
  }
  const Violation violation = violation_of(standing);
  Question question;
  question.when = Moment::before_run;
  question.kind = name_of(violation.kind);
  question.operation = violation.operation;
  question.command = question.target = question.grant = shown.text;
  question.rule = violation.target == shown.text ? violation.rule : violation.target + ": " + violation.rule;
  question.directory = spec_.directory();
  question.unsandboxed = spec_.is_outside;
  question.reason = mask_secrets(spec_.request.reason).text;
  if (const auto& declared = spec_.declared)
    question.reason = "the declared command " + spec_.request.declared->name +
                      (declared->description.empty() ? "" : ": " + declared->description);
  if (spec_.is_outside && (spec_.request.has_input || spec_.request.terminal))
    question.rule += ". It also gets input, which is not shown: a shell or an interpreter would run that";
  question.choices = {Choice::deny, Choice::once};
  if (can_be_granted(standing))
    question.choices.insert(question.choices.end(), {Choice::session, Choice::always});
  approvals_.ask_before_run(std::move(question), !spec_.is_outside && !standing.by_guard,
                            [this, standing, policy = session_.identity()](const Ruling& ruling) {
                              if (cancelled_) return;
                              // A grant that lasts changes the policy too, which then allows the command.
                              if (ruling.approval == Approval::stale ||
                                  (ruling.approval == Approval::granted && policy != session_.identity()))
                                return decide();
                              was_approved_ = ruling.approval == Approval::granted;
                              was_approved_ ? observer_.decided(true) : refuse(standing, ruling.approval);
                            });
}

std::string Admission::alternatives(const PartDecision& decision) const {
  if (spec_.called) return "";
  std::vector<std::string> usages;
  for (const std::string& name :
       spec_.declared ? std::vector<std::string>() : declared_like(rules(), decision.text)) {
    if (usages.size() < 3) usages.push_back(usage_of(name, rules().declared.at(name)));
  }
  if (!usages.empty()) return "A declared command may do: sbxctl run " + join(usages, ", or ");
  if (spec_.leaving(rules()) == Leaving::never)
    return "Run it in the sandbox, and ask for the access that it is refused there.";
  return rules().mode() == CommandMode::raw ? "" : join(describe_commands(session_.policy()), " ");
}

void Admission::refuse(const Standing& standing, Approval approval) {
  Violation violation = violation_of(standing);
  violation.approval = approval;
  if (can_be_granted(standing))
    violation.suggestion =
        grant_command({Right::command, spec_.text}, session_.name(), session_.source().home());
  record_.refused_in_silence(std::move(violation));
  record_.remark(alternatives(standing.decision));
  observer_.decided(false);
}

void Admission::record_opinion() {
  if (!guard_ || !guard_->opinion() || std::exchange(recorded_, true)) return;
  const Opinion& opinion = *guard_->opinion();
  record_.guarded(name_of(guard_->rules().mode.value_or(GuardMode::enforce)),
                  opinion.failed ? "failed" : name_of(opinion.clearance), opinion.reason);
}

}  // namespace sbx
