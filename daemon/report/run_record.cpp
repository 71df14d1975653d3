#include "daemon/report/run_record.hpp"

#include <algorithm>
#include "daemon/handlers/broker.hpp"
#include "daemon/report/ending.hpp"
#include "daemon/report/notice.hpp"
#include "daemon/report/walks.hpp"
#include "daemon/rpc/connection.hpp"
#include "daemon/sessions/proposal.hpp"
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

RunRecord::RunRecord(Broker& broker, const Session& session, std::string id, const RunSpec& spec,
                     const std::shared_ptr<Connection>& client)
    : broker_(broker),
      session_(session),
      spec_(spec),
      id_(std::move(id)),
      command_(mask_secrets(spec.discreet).text),
      client_(client) {}

bool RunRecord::has_to_guess() const {
  return !spec_.is_outside && (reads_unwatched_ || !session_.backend().abilities().sees_every_refusal);
}

bool RunRecord::ignores(const Violation& violation) const {
  return relevance_of(violation, spec_.text, session_.policy().ignored) != Relevance::always;
}

bool RunRecord::only_walked() const { return only_walks(violations_.listed(true), spec_.text); }

void RunRecord::tell_client(std::string_view method, json::object params) {
  params["run"] = id_;
  if (const auto connection = client()) connection->send(notification_line(method, std::move(params)));
}

void RunRecord::begin_attempt(std::vector<std::string> withheld_variables) {
  ++attempts_;
  tail_ = {};
  reads_unwatched_ =
      session_.policy().observe == Observe::writes && session_.backend().abilities().sees_every_refusal;
  withheld_variables_ = std::move(withheld_variables);
}

std::string RunRecord::restart_line() const {
  if (spec_.text.size() > longest_recorded_command)
    return "the same command, which is too long to repeat here";
  return mask_secrets(spec_.restart_line(session_)).text;
}

Job::Facts RunRecord::job_facts() const {
  const RunRequest& request = spec_.request;
  return {id_,
          session_.name(),
          command_.substr(0, longest_recorded_command),
          request.background ? restart_line() : "",
          request.background,
          request.terminal.has_value()};
}

json::object RunRecord::entry_for(const RunResult& result) const {
  json::object entry{
      {"run", id_},
      {"verdict", name_of(result.verdict)},
      {"command", encode_bytes(std::string_view(command_).substr(0, longest_recorded_command))},
      {"cwd", encode_bytes(spec_.directory())},
      {"confined", !spec_.is_outside || (finished_ && result_.confined)},
      {"outcome", name_of(result.outcome)},
      {"exitCode", result.exit_code},
      {"attempts", attempts_},
      {"violations", std::ssize(result.violations) + result.unlisted_violations},
      {"profile", session_.policy().profile},
      {"policy", session_.identity()},
      {"durationMs", milliseconds_since(started_)}};
  entry["undo"] = name_of(result.undo);
  if (spec_.request.background) entry["restart"] = encode_bytes(restart_line());
  if (spec_.called) entry["action"] = spec_.called->name;
  if (spec_.called) entry["caller"] = spec_.called->caller;
  return entry;
}

RunResult RunRecord::result_if_lost() const {
  RunResult result;
  result.run = id_;
  result.session = session_.name();
  result.confined = !spec_.is_outside;
  result.backend = result.confined ? session_.backend().name() : "none";
  result.policy = session_.identity();
  result.profile = session_.policy().profile;
  result.notice = "The daemon died, so the command was killed. Its work may be half done.";
  result.noteworthy = true;
  return result;
}

void RunRecord::started() {
  broker_.ledger.record_start(session_.name(), entry_for({}));
  if (broker_.events.has_subscribers()) {
    broker_.events.publish("run-started", session_.name(),
                           {{"run", id_}, {"command", encode_bytes(command_)}});
  }
}

void RunRecord::output(Stream stream, std::string_view bytes) {
  json::object params{{"run", id_}, {"stream", name_of(stream)}};
  params["data"] = encode_bytes(bytes);
  tell_client("run.output", std::move(params));
}

Violation RunRecord::refused(Violation violation, Approval approval) {
  const std::string& home = session_.source().home();
  const auto permission = propose(violation, home);
  if (permission) violation.suggestion = grant_command(*permission, session_.name(), home);
  violation.approval = permission ? approval : Approval::never;
  const Relevance relevance = relevance_of(violation, spec_.text, session_.policy().ignored);
  if (violations_.add(violation, relevance) && relevance == Relevance::always) announce(violation);
  return violation;
}

void RunRecord::held(Violation violation) {
  violation.suggestion = "sbxctl review " + id_;
  // The command was not told, so no ignore rule may hide it.
  if (violations_.add(violation, Relevance::always)) announce(violation);
}

void RunRecord::remark(std::string sentence) {
  if (!sentence.empty()) remarks_.push_back(std::move(sentence));
}

void RunRecord::guess_refusals(const Policy& policy) {
  const std::vector<Violation> seen = violations_.listed(true);
  if (!reads_unwatched_ && std::ranges::count(seen, Kind::file, &Violation::kind) != 0) return;
  for (Violation& guess : sbx::guess_refusals(tail_.text(), spec_.directory(), policy, host_disk())) {
    const bool is_new = std::ranges::count(seen, guess.target, &Violation::target) == 0;
    if (reads_unwatched_ && (!is_new || guess.operation != name_of(Access::read))) continue;
    if (const std::string futility = futility_of(session_, guess); !futility.empty())
      guess.rule.append("; ").append(futility);
    refused(std::move(guess), Approval::not_asked);
  }
}

void RunRecord::announce(const Violation& violation) {
  const json::object details{{"run", id_}, {"violation", to_json(violation)}};
  tell_client("run.violation", details);
  broker_.events.publish("violation", session_.name(), details);
  // Until the run returns they are counted, and recorded then.
  if (finished_) record_violation(violation);
}

void RunRecord::withheld(const Violation& violation, std::string advice) {
  Violation bounded = violation;
  bounded.target.resize(std::min(bounded.target.size(), longest_recorded_command));
  violations_.add(bounded, Relevance::always);
  announce(bounded);
  remark(std::move(advice));
}

void RunRecord::guarded(std::string_view mode, std::string_view opinion, const std::string& reason) {
  broker_.ledger.record(
      EntryType::guard, session_.name(),
      {{"run", id_},
       {"command", encode_bytes(std::string_view(command_).substr(0, longest_recorded_command))},
       {"mode", mode},
       {"opinion", opinion},
       {"reason", reason},
       {"outcome", name_of(result_.outcome)},
       {"exitCode", result_.exit_code},
       {"violations", result_.violations.size()}});
}

void RunRecord::shaped(const std::string& text, const ShapedOutput& output) {
  if (!text.empty()) this->output(Stream::output, text);
  result_.output = output;
  if (!output.was_cut()) return;
  const auto count = [](std::int64_t number, const char* noun) {
    return counted(static_cast<std::uint64_t>(number), noun);
  };
  std::string remark = "Of " + count(output.cuts.total_lines, "line") + " of output, " +
                       std::to_string(output.cuts.omitted_lines) + " were left out and " +
                       std::to_string(output.cuts.shortened_lines) + " shortened (" +
                       count(output.cuts.omitted_bytes, "byte") + "). ";
  if (output.file.empty()) {
    remark += "It could not be saved.";
  } else {
    remark += (output.saved_bytes == output.cuts.total_bytes
                   ? "All of it is in "
                   : "Its first " + count(output.saved_bytes, "byte") + " are in ") +
              printable(output.file);
  }
  remarks_.push_back(std::move(remark));
}

void RunRecord::traffic(const std::string& destination, const Traffic& traffic) {
  broker_.ledger.record(EntryType::traffic, session_.name(),
                        {{"run", id_},
                         {"target", destination},
                         {"connections", traffic.connections},
                         {"bytesSent", traffic.sent},
                         {"bytesReceived", traffic.received}});
}

void RunRecord::network_failure(const std::string& sentence) {
  constexpr std::size_t most = 3;
  const std::string remark =
      "A network failure, and no refusal by the sandbox: " + printable(sentence, 400) + ".";
  if (network_failures_.size() < most && !contains(network_failures_, remark))
    network_failures_.push_back(remark);
}

void RunRecord::record_violation(const Violation& violation) {
  json::object details = to_json(violation);
  for (const char* key : {"explanation", "suggestion"}) details.stable_erase(key);
  details["run"] = id_;
  details["decidedBy"] = decider_of(violation.approval, decider_);
  broker_.ledger.record(EntryType::refusal, session_.name(), std::move(details));
}

void RunRecord::waiting(const Question& question) {
  const json::object details{{"run", id_},
                             {"question", question.id},
                             {"when", name_of(question.when)},
                             {"kind", question.kind},
                             {"operation", question.operation},
                             {"target", encode_bytes(question.target)}};
  tell_client("run.waiting", details);
  broker_.events.publish("waiting", session_.name(), details);
}

void RunRecord::resumed(const std::string& question, Approval approval) {
  const json::object details{{"run", id_}, {"question", question}, {"approval", name_of(approval)}};
  tell_client("run.resumed", details);
  broker_.events.publish("resumed", session_.name(), details);
}

void RunRecord::answer_unasked(Approval approval, Decider decider) {
  decider_ = decider;
  Violation* violation = first_unasked();
  if (violation == nullptr) return;
  violation->approval = approval;
  asked_about_ = *violation;
}

void RunRecord::give_up_retry() { retry_given_up_ = true; }

void RunRecord::retrying() {
  for (const Violation& violation : violations_.listed(true)) record_violation(violation);
  violations_ = {};
  tell_client("run.retrying", {});
}

std::vector<std::string> RunRecord::remarks_on_retry(const RunResult& result) const {
  if (retry_given_up_)
    return {"The user allowed a second attempt, but the policy changed before it began, so it was not made."};
  if (attempts_ < 2) return {};
  std::string remark = "The first attempt failed after it was refused to " + asked_about_->operation + " " +
                       printable(asked_about_->target, 400) +
                       ". That was allowed, and the command ran again from its start. The second attempt ";
  if (result.exit_code == 0) return {remark + "succeeded."};
  remark += "failed too, with status " + std::to_string(result.exit_code);
  return {remark + (result.verdict == Verdict::clean
                        ? ". Nothing was refused in it, so that failure looks unrelated to the sandbox."
                        : ". There is no third.")};
}

std::vector<std::string> RunRecord::remarks_on_session() const {
  std::vector<std::string> remarks;
  if (const auto& untrusted = session_.loaded().untrusted; !untrusted.empty()) {
    remarks.push_back("The project's policy is not trusted, so this was left out of it: " +
                      printable(mask_secrets(join(untrusted, "; ")).text, 600) +
                      ". The user reviews and accepts it with: sbxctl trust");
  }
  if (session_.is_outdated()) {
    remarks.push_back(
        "A policy file has changed since this session read it. The user applies that with: sbxctl policy "
        "reload --session " +
        session_.name());
  }
  if (std::string problem = broker_.ledger.problem(); !problem.empty()) remarks.push_back(printable(problem));
  return remarks;
}

Verdict RunRecord::verdict_on(const RunResult& result, const Ending& ending) const {
  const auto is_proven = [](const Violation& violation) { return violation.evidence != Evidence::output; };
  if (std::ranges::any_of(result.violations, is_proven) || result.unlisted_violations != 0)
    return Verdict::denied;
  const bool watched = result.confined && session_.backend().abilities().sees_every_refusal &&
                       !reads_unwatched_ && !misses_evidence_ && !std::holds_alternative<Lost>(ending);
  return watched ? Verdict::clean : Verdict::unknown;
}

bool RunRecord::tried_own_sandbox(const RunResult& result) const {
  if (!result.confined || result.exit_code == 0) return false;
  const auto is_such_a_call = [](const Violation& violation) {
    return violation.kind == Kind::system &&
           contains(std::array{"clone", "unshare", "setns", "seccomp", "forbidden-sandbox-reinit"},
                    violation.operation);
  };
  if (std::ranges::any_of(result.violations, is_such_a_call)) return true;
  // The gate reports every such call but Landlock's, for which programs also only probe.
  return session_.backend().abilities().sees_every_refusal
             ? tail_.text().find("LandlockRestrict") != std::string::npos
             : tells_of_own_sandbox(tail_.text());
}

void RunRecord::finish(const Ending& ending, std::optional<Outcome> cause, std::int64_t input_consumed) {
  RunResult& result = result_;
  result.run = id_;
  result.session = session_.name();
  result.attempts = attempts_;
  // A command that never started has not left the sandbox.
  result.confined = !spec_.is_outside || attempts_ == 0;
  result.backend = result.confined ? session_.backend().name() : "none";
  result.policy = session_.identity();
  result.profile = session_.policy().profile;
  NoticeFacts facts{apply_ending(result, ending, cause), {}, withheld_variables_};
  if (result.confined && session_.policy().undo.is_on() && session_.backend().abilities().keeps_changes &&
      !std::holds_alternative<report::Exited>(ending))
    result.undo = std::holds_alternative<Lost>(ending) ? Undoable::partly : Undoable::unchanged;
  result.input_consumed = input_consumed;
  result.violations = violations_.listed(result.exit_code != 0);
  result.unlisted_violations = violations_.unlisted();
  result.verdict = verdict_on(result, ending);
  if (retry_given_up_) {
    for (Violation& violation : result.violations) {
      if (violation.approval == Approval::granted) violation.approval = Approval::stale;
    }
  }
  if (result.confined && (result.exit_code != 0 || !result.violations.empty())) {
    facts.writable = session_.policy().writable_roots();
    result.writable = facts.writable.main;
    append(result.writable, facts.writable.caches);
    // A rule that was left out may be why.
    append(facts.remarks,
           !result.violations.empty() ? session_.policy().warnings : std::vector<std::string>());
  }
  if (result.exit_code != 0) append(facts.remarks, network_failures_);
  facts.only_walked = result.outcome == Outcome::exited && only_walked();
  facts.tried_own_sandbox = tried_own_sandbox(result);
  facts.reads_unwatched = reads_unwatched_;
  append(facts.remarks, remarks_);
  append(facts.remarks, remarks_on_retry(result));
  append(facts.remarks, remarks_on_session());
  write_notice(result, facts);

  finished_ = true;
  left_running_ = result.left_running != 0;
  const json::object details{{"run", id_}, {"result", to_json(result)}};
  tell_client("run.finished", details);
  client_.reset();
  broker_.events.publish("run-finished", session_.name(), details);
  for (const Violation& violation : result.violations) record_violation(violation);
  broker_.ledger.record(EntryType::run, session_.name(), entry_for(result));
  // If the daemon dies now, what is left running is lost too.
  if (left_running_) broker_.ledger.record_start(session_.name(), entry_for({}));
  if (result.undo > Undoable::unchanged) broker_.undo.grown();
}

void RunRecord::job_ended() {
  const json::object details{{"run", id_},
                             {"outcome", name_of(result_.outcome)},
                             {"exitCode", result_.exit_code},
                             {"durationMs", milliseconds_since(started_)}};
  broker_.events.publish("job-ended", session_.name(), details);
  if (!left_running_) return;
  broker_.ledger.record(EntryType::job, session_.name(), details);
  broker_.undo.grown();
}

}  // namespace sbx
