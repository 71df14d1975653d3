#pragma once

#include "daemon/admission/admission.hpp"
#include "daemon/network/run_network.hpp"
#include "daemon/runs/attempt_limits.hpp"
#include "daemon/runs/run_machine.hpp"
#include "daemon/runs/run_streams.hpp"
#include "daemon/runs/spare_attempts.hpp"
#include "daemon/runs/time_limit.hpp"
#include "daemon/staging/staged_changes.hpp"
#include "daemon/undo/snapshots.hpp"
#include "daemon/undo/undo_store.hpp"

namespace sbx {

class Run;

/// A run's connections to the daemon from inside the sandbox.
class InsideChannel {
 public:
  InsideChannel() = default;
  InsideChannel(const InsideChannel&) = delete;
  InsideChannel& operator=(const InsideChannel&) = delete;
  virtual ~InsideChannel() = default;

  virtual void accept(Fd socket) = 0;
  /// The run's processes have gone.
  virtual void close() = 0;
  [[nodiscard]] virtual bool waits_for_a_person() const = 0;
};

/// The parts of the daemon that a run uses.
struct RunContext {
  EventLoop& loop;
  const DaemonPaths& paths;
  Children& children;
  Ledger& ledger;
  Events& events;
  const SessionTable& sessions;
  Approvals& approvals;
  UndoStore& undo;
  Snapshots& snapshots;
  SpareAttempts& spares;
  std::function<std::unique_ptr<InsideChannel>(Run&)> open_inside_channel;
};

/// One command of a session. It takes the steps that its `RunMachine` gives.
class Run : public std::enable_shared_from_this<Run> {
 public:
  /// Without a client, its output goes to its job.
  Run(const RunContext& context, std::shared_ptr<Session> session, std::shared_ptr<NameTable> names,
      RunSpec spec, const std::shared_ptr<Connection>& client);
  /// If this throws, nothing was started.
  void start();

  [[nodiscard]] const std::string& id() const { return record_.id(); }
  [[nodiscard]] const std::shared_ptr<Session>& session() const { return session_; }
  [[nodiscard]] const std::shared_ptr<Job>& job() const { return job_; }
  [[nodiscard]] const RunSpec& spec() const { return spec_; }
  [[nodiscard]] const RunApprovals& approvals() const { return approvals_; }
  RunRecord& record() { return record_; }
  [[nodiscard]] RunNetwork& network() const { return *network_; }
  RunStreams& streams() { return streams_; }
  [[nodiscard]] bool has_started() const { return attempt_ != nullptr; }
  [[nodiscard]] bool has_returned() const { return machine_.has_returned(); }
  /// Whether it has yet to return, or has left a process running.
  [[nodiscard]] bool is_active() const { return !has_returned() || record_.left_running(); }
  /// Why it may hold more than its session's policy would give it now; empty if it does not.
  [[nodiscard]] std::string_view staleness() const;

  void close_output(Stream stream);
  void signal(int number);
  /// Ends the whole tree.
  void cancel() { raise(Input::cancelled); }
  /// Puts the running processes under the session's present policy. See `Attempt::confine`.
  void follow_policy(std::function<void(bool followed)> then = {});
  /// For an agent's turn. What was allowed once or refused is forgotten, and undo begins a new step.
  void next_step(bool is_idle, Callback then);
  /// Its time-out stands still while it waits for a person. This is for when that may have changed.
  void keep_time();
  void when_gone(Callback action) { when_gone_.push_back(std::move(action)); }

 private:
  using Input = RunMachine::Input;
  using Step = RunMachine::Step;

  void raise(Input input);
  void take(Step step);
  void fail(const std::exception_ptr& failure);
  /// For a callback that does a part of a step.
  template <typename Work>
  auto protect(Work work);

  /// The session's policy with this run's own grants.
  [[nodiscard]] Policy policy() const;
  [[nodiscard]] RunApprovals::Observer approvals_observer();
  [[nodiscard]] Attempt::Observer attempt_observer();
  void launch();
  void prepare_spare() const;
  void try_launch();
  void provide_for_undo(order::Launch& launch);
  void on_refusal(const report::Refused& refused);
  void on_ending(const Ending& ending);
  void on_gone();
  void on_step();
  void ask_after_failure();
  [[nodiscard]] bool may_retry();
  void prepare_retry();
  void publish();
  void store();
  void leave();

  const RunContext& context_;
  std::shared_ptr<Session> session_;
  RunSpec spec_;
  RunMachine machine_;
  std::deque<Step> steps_;  ///< The first is being taken.
  RunRecord record_;
  std::shared_ptr<Job> job_;
  std::optional<ResultFile> result_file_;
  std::shared_ptr<Callback> on_client_close_;
  RunStreams streams_;
  TimeLimit time_limit_;
  Timer spare_timer_;
  RunApprovals approvals_;
  Admission admission_;
  std::unique_ptr<InsideChannel> inside_;  ///< Null until a command connects.
  std::shared_ptr<RunNetwork> network_;
  std::shared_ptr<StagedChanges> staged_;
  AttemptLimits limits_{record_};
  std::unique_ptr<Attempt> attempt_;  ///< Null if the command was never started.
  std::string launched_under_;
  std::uint64_t narrowings_at_launch_ = 0;
  std::map<std::int64_t, RunApprovals::Ticket> held_;  ///< By the supervisor's ticket.
  Ruling retry_ruling_{};
  std::vector<Callback> when_gone_;
  std::shared_ptr<void> disk_watch_;
  std::deque<Callback> after_steps_;
  int undo_steps_ = 0;
};

}  // namespace sbx
