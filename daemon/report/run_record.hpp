#pragma once

#include <memory>
#include <string>
#include <vector>

#include "daemon/approvals/approval_queue.hpp"
#include "daemon/jobs/job.hpp"
#include "daemon/launch/run_spec.hpp"
#include "daemon/network/served_connection.hpp"
#include "daemon/process/attempt.hpp"
#include "daemon/report/output_heuristics.hpp"
#include "daemon/report/violation_log.hpp"
#include "daemon/sessions/session.hpp"
#include "protocol/messages/question.hpp"

namespace sbx {

struct Broker;
class Connection;

/// Why the grant that would be offered for it would give nothing; empty if it would work.
std::string futility_of(const Session& session, const Violation& violation);

/// All that is told about one run: to its client, to those who watch, and to the ledger.
class RunRecord {
 public:
  RunRecord(Broker& broker, const Session& session, std::string id, const RunSpec& spec,
            const std::shared_ptr<Connection>& client);

  [[nodiscard]] const std::string& id() const { return id_; }
  /// With its secrets masked.
  [[nodiscard]] const std::string& command() const { return command_; }
  /// Null once the run has returned, or the client has gone.
  [[nodiscard]] std::shared_ptr<Connection> client() const { return client_.lock(); }
  [[nodiscard]] int attempts() const { return attempts_; }
  [[nodiscard]] Job::Facts job_facts() const;
  /// Once it has finished.
  [[nodiscard]] const RunResult& result() const { return result_; }
  /// What is true of it if the daemon dies before it has finished.
  [[nodiscard]] RunResult result_if_lost() const;
  [[nodiscard]] bool left_running() const { return left_running_; }
  /// Whether the present attempt may be refused something unseen, so that its output must tell.
  [[nodiscard]] bool has_to_guess() const;
  [[nodiscard]] bool ignores(const Violation& violation) const;
  /// See `only_walks`.
  [[nodiscard]] bool only_walked() const;

  void begin_attempt(std::vector<std::string> withheld_variables);
  void started();
  void output(Stream stream, std::string_view bytes);
  /// All that the attempt prints, wherever it goes.
  void overhear(Stream stream, std::string_view bytes) { tail_.add(stream, bytes); }
  /// Adds what the output suggests, unless the back end has told of refused files itself.
  void guess_refusals(const Policy& policy);
  /// Returns it as it is reported.
  Violation refused(Violation violation, Approval approval);
  /// A staged change was not installed.
  void held(Violation violation);
  /// A sentence for the notice, unless it is empty.
  void remark(std::string sentence);
  /// A refusal may have gone unseen, so the verdict cannot be clean.
  void miss_evidence() { misses_evidence_ = true; }
  /// The command itself is refused. The advice, if there is any, is a sentence for the notice.
  void withheld(const Violation& violation, std::string advice);
  /// After `finish`, so that the outcome stands beside it.
  void guarded(std::string_view mode, std::string_view opinion, const std::string& reason);
  void shaped(const std::string& text, const ShapedOutput& output);
  void traffic(const std::string& destination, const Traffic& traffic);
  /// A connection that was allowed has failed. That is no violation, but the notice names it.
  void network_failure(const std::string& sentence);
  void waiting(const Question& question);
  void resumed(const std::string& question, Approval approval);

  /// The violation to ask about after a failure; null if there is none.
  Violation* first_unasked() { return violations_.first_unasked(); }
  void answer_unasked(Approval approval, Decider decider);
  void retrying();
  /// The policy changed between the user's yes and the second attempt.
  void give_up_retry();

  void finish(const Ending& ending, std::optional<Outcome> cause, std::int64_t input_consumed);
  /// The last process of a run without a client has gone.
  void job_ended();

 private:
  [[nodiscard]] std::vector<std::string> remarks_on_retry(const RunResult& result) const;
  [[nodiscard]] Verdict verdict_on(const RunResult& result, const Ending& ending) const;
  [[nodiscard]] bool tried_own_sandbox(const RunResult& result) const;
  [[nodiscard]] json::object entry_for(const RunResult& result) const;
  [[nodiscard]] std::vector<std::string> remarks_on_session() const;
  [[nodiscard]] std::string restart_line() const;
  void announce(const Violation& violation);
  void record_violation(const Violation& violation);
  void tell_client(std::string_view method, json::object params);

  Broker& broker_;
  const Session& session_;
  const RunSpec& spec_;
  std::string id_;
  std::string command_;

  std::weak_ptr<Connection> client_;
  Clock::time_point started_ = Clock::now();
  RunResult result_;
  std::vector<std::string> remarks_;
  ViolationLog violations_;
  OutputTail tail_;
  std::vector<std::string> withheld_variables_;
  std::vector<std::string> network_failures_;
  std::optional<Violation> asked_about_;
  Decider decider_ = Decider::person;
  int attempts_ = 0;
  bool reads_unwatched_ = false;
  bool misses_evidence_ = false;
  bool retry_given_up_ = false;
  bool finished_ = false;
  bool left_running_ = false;
};

}  // namespace sbx
