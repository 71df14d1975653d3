#include "daemon/report/run_record.hpp"

#include "daemon/ledger/recovery.hpp"
#include "daemon/report/notice.hpp"
#include "daemon/sessions/proposal.hpp"
#include "daemon/startup/backends.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/lists.hpp"
#include "policy/secrets/secrets.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {

namespace {

constexpr std::size_t longest_recorded_command = 8192;

std::string_view decider_of(Approval approval, Decider granter) {
  if (approval == Approval::granted && granter == Decider::reviewer) return "reviewer";
  if (approval == Approval::timed_out) return "time-out";
  return approval == Approval::refused || approval == Approval::granted ? "person" : "rule";
}

}  // namespace

std::string futility_of(const Session& session, const Violation& violation) {
  const auto permission = propose(violation, session.source().home());
  return permission ? futility_of(session.backend(), *permission) : "";
}

RunRecord::RunRecord(EventLoop& loop, Events& events, const Session& session, std::string id,
                     const RunSpec& spec, const std::shared_ptr<Connection>& client)
    : facts{.run = std::move(id),
            .session = session.name(),
            .backend = session.backend().name(),
            .command = spec.text,
            .temporary_directory = session.source().temporary_directory(),
            .is_outside = spec.is_outside},
      events_(events),
      session_(session),
      spec_(spec),
      command_(mask_secrets(spec.discreet).text),
      client_(client),
      interim_(loop) {
  const Abilities abilities = session.backend().abilities();
  facts.sees_every_refusal = abilities.sees_every_refusal;
  facts.keeps_changes = abilities.keeps_changes;
}

bool RunRecord::has_to_guess() const {
  return !facts.is_outside && (facts.reads_unwatched || !facts.sees_every_refusal);
}

bool RunRecord::ignores(const Violation& violation) const {
  return relevance_of(violation, spec_.text, session_.policy().ignored) != Relevance::always;
}

void RunRecord::publish(Event event, json::object details) {
  details["run"] = id();
  events_.publish(event, facts.session, std::move(details));
}

void RunRecord::tell(std::string_view method, Event event, json::object params) {
  params["run"] = id();
  if (const auto connection = client()) connection->send(notification_line(method, params));
  publish(event, std::move(params));
}

void RunRecord::begin_attempt(std::vector<std::string> withheld_variables) {
  ++facts.attempts;
  facts.tail = {};
  facts.reads_unwatched = session_.policy().observe == Observe::writes && facts.sees_every_refusal;
  facts.withheld_variables = std::move(withheld_variables);
}

std::string RunRecord::restart_line() const {
  if (spec_.text.size() > longest_recorded_command)
    return "the same command, which is too long to repeat here";
  return mask_secrets(spec_.restart_line(session_)).text;
}

Job::Facts RunRecord::job_facts() const {
  const RunRequest& request = spec_.request;
  return {id(),
          facts.session,
          command_.substr(0, longest_recorded_command),
          request.background ? restart_line() : "",
          request.background,
          request.terminal.has_value()};
}

json::object RunRecord::entry_for(const RunResult& result) const {
  json::object entry{
      {"verdict", name_of(result.verdict)},
      {"command", encode_bytes(std::string_view(command_).substr(0, longest_recorded_command))},
      {"cwd", encode_bytes(spec_.directory())},
      {"confined", result_ ? result_->confined : !spec_.is_outside},
      {"outcome", name_of(result.outcome)},
      {"exitCode", result.exit_code},
      {"attempts", facts.attempts},
      {"violations", std::ssize(result.violations) + result.unlisted_violations},
      {"profile", session_.policy().profile},
      {"policy", session_.identity()},
      {"durationMs", milliseconds_since(started_)}};
  if (!facts.redacted.empty()) entry["redacted"] = encode_bytes(facts.redacted);
  entry["undo"] = name_of(result.undo);
  if (spec_.request.background) entry["restart"] = encode_bytes(restart_line());
  if (spec_.called) entry["action"] = spec_.called->name;
  if (spec_.called) entry["caller"] = spec_.called->caller;
  return entry;
}

void RunRecord::started(const std::optional<ResultFile>& owed) {
  json::object entry = entry_for({});
  if (owed) promise_result(entry, *owed, facts.backend);
  publish(Event::run_continues, std::move(entry));
  publish(Event::run_started, {{"command", encode_bytes(command_)}});
}

void RunRecord::output(Stream stream, std::string_view bytes) {
  json::object params{{"run", id()}, {"stream", name_of(stream)}};
  params["data"] = encode_bytes(bytes);
  if (const auto connection = client()) connection->send(notification_line("run.output", std::move(params)));
}

Violation RunRecord::refused(Violation violation, Approval approval) {
  const std::string& home = session_.source().home();
  const auto permission = propose(violation, home);
  if (permission && is_worth_keeping(*permission, home))
    violation.suggestion = grant_command(*permission, facts.session, home);
  violation.approval = permission ? approval : Approval::never;
  const Relevance relevance = relevance_of(violation, spec_.text, session_.policy().ignored);
  if (facts.violations.add(violation, relevance) && relevance == Relevance::always) announce(violation);
  // A short run has one entry for each refusal, with its final count.
  if (!result_ && !std::exchange(is_interim_due_, true))
    interim_.start(std::chrono::seconds(1), [this] { report_so_far(); });
  return violation;
}

void RunRecord::refused_in_silence(Violation violation) {
  violation.target.resize(std::min(violation.target.size(), longest_recorded_command));
  if (facts.violations.add(violation, Relevance::always)) announce(violation);
}

void RunRecord::remark(std::string sentence) {
  if (!sentence.empty()) facts.remarks.push_back(std::move(sentence));
}

void RunRecord::guess_refusals(const Policy& policy) {
  const std::vector<Violation> seen = facts.violations.listed(true);
  if (!facts.reads_unwatched && std::ranges::count(seen, Kind::file, &Violation::kind) != 0) return;
  for (Violation& guess : sbx::guess_refusals(facts.tail.text(), spec_.directory(), policy, host_disk())) {
    const bool is_new = std::ranges::count(seen, guess.target, &Violation::target) == 0;
    if (facts.reads_unwatched && (!is_new || guess.operation != name_of(Access::read))) continue;
    if (const std::string futility = futility_of(session_, guess); !futility.empty())
      guess.rule.append("; ").append(futility);
    refused(std::move(guess), Approval::not_asked);
  }
}

void RunRecord::announce(const Violation& violation) {
  json::object params{{"run", id()}, {"violation", to_json(violation)}};
  if (const auto connection = client()) connection->send(notification_line("run.violation", params));
  publish(Event::violation, with_remedy(std::move(params), violation));
  // Until the run returns they are counted, and recorded then.
  if (result_) count(violation);
}

json::object RunRecord::with_remedy(json::object details, const Violation& violation) const {
  if (const auto permission = propose(violation, session_.source().home());
      permission && !violation.suggestion.empty())
    details["remedy"] = {{"operation", name_of(permission->right)},
                         {"target", encode_bytes(permission->target)}};
  return details;
}

void RunRecord::report_so_far() {
  constexpr std::int64_t often = 10;
  constexpr std::size_t most_lines = 3;
  is_interim_due_ = false;
  if (result_) return;
  for (const Violation& violation : facts.violations.listed(false)) {
    if (!counted_.contains({violation.operation, violation.target})) count(violation);
    // Programs that look for a file again and again do well without it.
    if (violation.count < often || (violation.kind == Kind::file && violation.operation == "read") ||
        interjected_.size() == most_lines || contains(interjected_, violation.target))
      continue;
    interjected_.push_back(violation.target);
    interject(remark_on_repeats(violation));
  }
}

void RunRecord::count(const Violation& violation) {
  const std::int64_t more =
      violation.count - std::exchange(counted_[{violation.operation, violation.target}], violation.count);
  if (more <= 0) return;
  json::object details = with_remedy(to_json(violation), violation);
  details["count"] = more;
  for (const char* key : {"explanation", "suggestion"}) details.stable_erase(key);
  details["decidedBy"] = decider_of(violation.approval, decider_);
  publish(Event::violation_counted, std::move(details));
}

void RunRecord::guarded(std::string_view mode, std::string_view opinion, const std::string& reason) {
  publish(Event::guard_answered,
          {{"command", encode_bytes(std::string_view(command_).substr(0, longest_recorded_command))},
           {"mode", mode},
           {"opinion", opinion},
           {"reason", reason},
           {"outcome", name_of(result_.value().outcome)},
           {"exitCode", result_->exit_code},
           {"violations", result_->violations.size()}});
}

void RunRecord::network_failure(const std::string& sentence) {
  constexpr std::size_t most = 3;
  const std::string remark =
      "A network failure, and no refusal by the sandbox: " + printable(sentence, 400) + ".";
  if (facts.network_failures.size() < most && !contains(facts.network_failures, remark))
    facts.network_failures.push_back(remark);
}

void RunRecord::waiting(const Question& question) {
  tell("run.waiting", Event::waiting,
       {{"question", question.id},
        {"when", name_of(question.when)},
        {"kind", question.kind},
        {"operation", question.operation},
        {"target", encode_bytes(question.target)}});
}

void RunRecord::resumed(const std::string& question, Approval approval) {
  tell("run.resumed", Event::resumed, {{"question", question}, {"approval", name_of(approval)}});
}

void RunRecord::answer_unasked(Approval approval, Decider decider) {
  decider_ = decider;
  Violation* violation = facts.violations.first_unasked();
  if (violation == nullptr) return;
  violation->approval = approval;
  facts.asked_about = *violation;
}

void RunRecord::retrying() {
  for (const Violation& violation : std::exchange(facts.violations, {}).listed(true)) count(violation);
  counted_.clear();
  if (const auto connection = client()) connection->send(notification_line("run.retrying", {{"run", id()}}));
}

void RunRecord::remark_on_session() {
  if (const auto& untrusted = session_.loaded().untrusted; !untrusted.empty()) {
    remark("The project's policy is not trusted, so this was left out of it: " +
           printable(mask_secrets(join(untrusted, "; ")).text, 600) +
           ". The user reviews and accepts it with: sbxctl trust");
  }
  if (session_.is_outdated()) {
    remark(
        "A policy file has changed since this session read it. The user applies that with: sbxctl policy "
        "reload --session " +
        facts.session);
  }
}

void RunRecord::finish() {
  facts.policy = session_.identity();
  remark_on_session();
  result_ = result_of(facts, session_.policy());
  tell_result();
}

void RunRecord::abandon() {
  result_ = result_of({.run = id(),
                       .session = facts.session,
                       .backend = facts.backend,
                       .attempts = facts.attempts,
                       .cause = Outcome::lost},
                      {});
  tell_result();
}

void RunRecord::tell_result() {
  tell("run.finished", Event::run_finished, {{"result", to_json(result_.value())}});
  client_.reset();
}

void RunRecord::store() {
  for (const Violation& violation : result_.value().violations) count(violation);
  publish(Event::run_stored, entry_for(*result_));
  // If the daemon dies now, what is left running is lost too.
  if (left_running()) publish(Event::run_continues, entry_for({}));
}

void RunRecord::job_ended() {
  const json::object details{{"outcome", name_of(result_.value().outcome)},
                             {"exitCode", result_->exit_code},
                             {"durationMs", milliseconds_since(started_)}};
  publish(Event::job_ended, details);
  if (left_running()) publish(Event::job_stored, details);
}

}  // namespace sbx
