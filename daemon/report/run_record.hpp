#pragma once

#include <functional>
#include <map>
#include "daemon/approvals/approval_queue.hpp"
#include "daemon/events/events.hpp"
#include "daemon/jobs/job.hpp"
#include "daemon/launch/run_spec.hpp"
#include "daemon/loop/event_loop.hpp"
#include "daemon/report/run_facts.hpp"
#include "daemon/rpc/connection.hpp"
#include "platform/results/result_file.hpp"
#include "policy/load/policy.hpp"
#include "policy/violation/violation.hpp"

namespace sbx {

/// Why the grant that would be offered for it would give nothing; empty if it would work.
std::string futility_of(const Session& session, const Violation& violation);

/// Gathers the facts of one run, and tells them to its client and to the stream of events.
class RunRecord {
 public:
  RunRecord(EventLoop& loop, Events& events, const Session& session, std::string id, const RunSpec& spec,
            const std::shared_ptr<Connection>& client);

  [[nodiscard]] const std::string& id() const { return facts.run; }
  /// With its secrets masked.
  [[nodiscard]] const std::string& command() const { return command_; }
  /// Null once the run has returned, or the client has gone.
  [[nodiscard]] std::shared_ptr<Connection> client() const { return client_.lock(); }
  [[nodiscard]] Job::Facts job_facts() const;
  /// Nothing until it has finished.
  [[nodiscard]] const std::optional<RunResult>& result() const { return result_; }
  [[nodiscard]] bool left_running() const { return result_ && result_->left_running != 0; }
  /// Whether the present attempt may be refused something unseen, so that its output must tell.
  [[nodiscard]] bool has_to_guess() const;
  [[nodiscard]] bool ignores(const Violation& violation) const;

  void started(const std::optional<ResultFile>& owed);
  void begin_attempt(std::vector<std::string> withheld_variables);
  void output(Stream stream, std::string_view bytes);
  /// Adds what the output suggests, unless the back end has told of refused files itself.
  void guess_refusals(const Policy& policy);
  /// Returns it as it is reported.
  Violation refused(Violation violation, Approval approval);
  /// The command is not told of this one, so no ignore rule may hide it.
  void refused_in_silence(Violation violation);
  /// A sentence for the notice, unless it is empty.
  void remark(std::string sentence);
  /// A connection that was allowed has failed. That is no violation, but the notice names it.
  void network_failure(const std::string& sentence);
  void waiting(const Question& question);
  void resumed(const std::string& question, Approval approval);
  void answer_unasked(Approval approval, Decider decider);
  void retrying();
  /// An event of this run.
  void publish(Event event, json::object details);

  /// Makes the result, and tells it. If that throws, `abandon` tells that the run was lost.
  void finish();
  void abandon();
  /// Puts the result in the ledger.
  void store();
  /// After `finish`, so that the outcome stands beside it.
  void guarded(std::string_view mode, std::string_view opinion, const std::string& reason);
  /// The last process of a run without a client has gone.
  void job_ended();

  RunFacts facts;
  /// Writes a line of sbx's own to the run's standard error.
  std::function<void(const std::string&)> interject;

 private:
  [[nodiscard]] json::object entry_for(const RunResult& result) const;
  [[nodiscard]] std::string restart_line() const;
  void remark_on_session();
  void announce(const Violation& violation);
  void count(const Violation& violation);
  void report_so_far();
  [[nodiscard]] json::object with_remedy(json::object details, const Violation& violation) const;
  void tell(std::string_view method, Event event, json::object params);
  void tell_result();

  Events& events_;
  const Session& session_;
  const RunSpec& spec_;
  std::string command_;
  std::weak_ptr<Connection> client_;
  Clock::time_point started_ = Clock::now();
  std::optional<RunResult> result_;
  Decider decider_ = Decider::person;
  /// How often each refusal of this attempt stands in the ledger already, by operation and target.
  std::map<std::pair<std::string, std::string>, std::int64_t> counted_;
  std::vector<std::string> interjected_;  ///< Targets.
  Timer interim_;
  bool is_interim_due_ = false;
};

}  // namespace sbx
