#include "daemon/run.hpp"

#include "daemon/broker.hpp"
#include "daemon/connection.hpp"
#include "daemon/ending.hpp"
#include "daemon/notice.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/text.hpp"
#include "protocol/bytes.hpp"
#include "protocol/message.hpp"

namespace sbx {
namespace {

std::vector<std::string> words_of(const Command& command, const Environment& environment) {
  const auto* text = std::get_if<std::string>(&command);
  if (text == nullptr) return std::get<std::vector<std::string>>(command);
  for (const std::string& directory : split(variable(environment, "PATH"), ':')) {
    if (directory.starts_with('/') && ::access((directory + "/bash").c_str(), X_OK) == 0)
      return {"bash", "-c", "--", *text};
  }
  return {host_disk().exists("/bin/bash") ? "/bin/bash" : "/bin/sh", "-c", "--", *text};
}

}  // namespace

Run::Run(Broker& broker, std::string id, std::shared_ptr<Session> session, RunRequest request,
         const std::shared_ptr<Connection>& client)
    : broker_(broker),
      id_(std::move(id)),
      session_(std::move(session)),
      request_(std::move(request)),
      command_(command_text(request_.command)),
      client_(client),
      on_client_close_(client->on_close([this] { end(Outcome::cancelled); })),
      input_(broker.loop),
      time_limit_(broker.loop) {}

order::Launch Run::plan_launch() {
  // A command may have removed it, and so may whatever cleans /tmp.
  const std::string& temporary = session_->source().temporary_directory();
  if (!host_disk().exists(temporary)) make_private_directory(temporary);
  Environment callers = request_.session.environment;
  callers["TMPDIR"] = temporary;
  FilteredEnvironment environment = filter_environment(callers, session_->policy().environment);
  withheld_variables_ = std::move(environment.withheld);
  std::vector<std::string> words = words_of(request_.command, environment.variables);
  return {std::move(words), std::move(environment.variables), request_.session.directory, request_.umask};
}

void Run::start() {
  const order::Launch launch = plan_launch();
  if (!request_.has_input) input_.abandon();
  attempt_ = std::make_unique<Attempt>(
      broker_.loop, broker_.children, session_->enclosure(), input_.read_end(), request_.merge_output,
      Attempt::Observer{
          .output = [this](Stream stream, std::string_view bytes) { return pass_output(stream, bytes); },
          .refused = [this](const report::Refused& refused) { note_refusal(refused.violation); },
          .ended = [this](const Ending& ending) { finish(ending); },
          .gone = [this] { leave(); }});
  follow_policy();
  attempt_->send(launch);
  if (request_.timeout)
    time_limit_.start(from_seconds(*request_.timeout), [this] { end(Outcome::timed_out); });
  if (broker_.events.has_subscribers()) {
    broker_.events.publish("run-started", session_->name(),
                           {{"run", id_}, {"command", encode_bytes(command_)}});
  }
}

void Run::follow_policy() { attempt_->send(session_->confine_order()); }

void Run::signal(int number) { attempt_->send(order::Signal{number}); }

void Run::end(Outcome cause) {
  if (!cause_) cause_ = cause;
  attempt_->send(order::End{});
}

void Run::tell_client(std::string_view method, json::object params) {
  params["run"] = id_;
  if (const auto client = client_.lock()) client->send(notification_line(method, std::move(params)));
}

bool Run::pass_output(Stream stream, std::string_view bytes) {
  const auto client = client_.lock();
  if (!client) return true;
  json::object params{{"run", id_}, {"stream", name_of(stream)}};
  params["data"] = encode_bytes(bytes);
  tell_client("run.output", std::move(params));
  if (!client->is_congested()) return true;
  client->when_drained([weak = weak_from_this()] {
    if (const auto run = weak.lock()) run->attempt_->resume_output();
  });
  return false;
}

void Run::note_refusal(const Violation& violation) {
  const Relevance relevance = relevance_of(violation, command_, session_->policy().ignored);
  if (!violations_.add(violation, relevance) || relevance != Relevance::always) return;
  const json::object details{{"run", id_}, {"violation", to_json(violation)}};
  tell_client("run.violation", details);
  broker_.events.publish("violation", session_->name(), details);
}

void Run::finish(const Ending& ending) {
  RunResult result;
  result.run = id_;
  result.session = session_->name();
  result.backend = session_->backend().name();
  result.policy = session_->identity();
  result.profile = session_->policy().profile;
  NoticeFacts facts{apply_ending(result, ending, cause_), {}, withheld_variables_};
  result.input_consumed = input_.consumed();
  result.violations = violations_.listed(result.exit_code != 0);
  result.unlisted_violations = violations_.unlisted();
  const bool watched =
      session_->backend().abilities().sees_every_refusal && !std::holds_alternative<Lost>(ending);
  result.verdict = watched ? Verdict::clean : Verdict::unknown;
  if (!result.violations.empty() || result.unlisted_violations != 0) result.verdict = Verdict::denied;
  if (result.exit_code != 0 || result.verdict == Verdict::denied) {
    facts.writable = session_->policy().writable_roots();
    result.writable = facts.writable.main;
    result.writable.insert(result.writable.end(), facts.writable.caches.begin(), facts.writable.caches.end());
  }
  if (session_->is_outdated())
    facts.remarks.emplace_back("A policy file has changed since this session read it.");
  write_notice(result, facts);

  returned_ = true;
  left_running_ = result.left_running != 0;
  time_limit_.stop();
  input_.abandon();
  const json::object details{{"run", id_}, {"result", to_json(result)}};
  tell_client("run.finished", details);
  broker_.events.publish("run-finished", session_->name(), details);
  client_.reset();
  on_client_close_.reset();
  attempt_->resume_output();
}

void Run::leave() {
  const auto self = shared_from_this();
  session_->touch();
  broker_.runs.forget(id_);
  for (const Action& action : std::exchange(when_gone_, {})) action();
}

}  // namespace sbx
