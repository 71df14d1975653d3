#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/admission/admission.hpp"
#include "daemon/approvals/run_approvals.hpp"
#include "daemon/inside/inside_server.hpp"
#include "daemon/jobs/job.hpp"
#include "daemon/jobs/promised_result.hpp"
#include "daemon/network/run_network.hpp"
#include "daemon/output/shaped_stream.hpp"
#include "daemon/process/attempt.hpp"
#include "daemon/process/input_feed.hpp"
#include "daemon/report/run_record.hpp"
#include "daemon/runs/run_terminal.hpp"
#include "daemon/runs/time_limit.hpp"
#include "daemon/staging/staged_changes.hpp"
#include "platform/backend/control_groups.hpp"
#include "protocol/messages/run_request.hpp"

namespace sbx {

/// One command of a session. It returns to its client when its first process ends, and lives on, confined,
/// until all that it left running has ended too.
///
///     admitting -> running -> (asking -> (retrying -> running)) -> finishing -> returned
class Run : public std::enable_shared_from_this<Run> {
 public:
  /// Without a client, its output goes to its job.
  Run(Broker& broker, std::string id, std::shared_ptr<Session> session, RunSpec spec,
      const std::shared_ptr<Connection>& client);

  /// If this throws, nothing was started.
  void start();

  [[nodiscard]] const std::string& id() const { return record_.id(); }
  [[nodiscard]] Session& session() const { return *session_; }
  [[nodiscard]] const std::string& command() const { return record_.command(); }
  [[nodiscard]] Job& job() const { return *job_; }
  [[nodiscard]] bool is_action() const { return spec_.called.has_value(); }
  [[nodiscard]] bool has_started() const { return attempt_ != nullptr; }
  [[nodiscard]] bool has_returned() const { return stage_ == Stage::returned; }
  [[nodiscard]] bool is_waiting() const { return approvals_.is_waiting(); }
  [[nodiscard]] bool waits_for_a_person() const { return approvals_.waits_for_a_person(); }
  /// Why it may hold more than its session's policy would give it now; empty if it does not.
  [[nodiscard]] std::string_view staleness() const;
  /// Whether it has yet to return, or has left a process running.
  [[nodiscard]] bool is_active() const { return !has_returned() || record_.left_running(); }
  [[nodiscard]] bool belongs_to(const std::shared_ptr<Connection>& client) const {
    return spec_.request.background || record_.client() == client;
  }

  /// See `InputFeed::write`.
  void write_input(std::string bytes, bool last, Callback written);
  /// Throws `invalid-params` if it has no terminal.
  void resize(TerminalSize size, bool redraw);
  void close_output(Stream stream);
  /// Lets its client read that pipe itself, until it is taken back or the client goes. None where the daemon
  /// needs the bytes.
  Fd lend_output(Stream stream, const std::shared_ptr<Connection>& client);
  [[nodiscard]] bool has_lent_to(const std::shared_ptr<Connection>& client) const {
    return on_borrower_close_ && borrower_.lock() == client;
  }
  void take_back_output();
  void signal(int number);
  /// Ends the whole tree. Of several causes, the first is the outcome.
  void end(Outcome cause);
  /// Puts the running processes under the session's present policy. See `Attempt::confine`.
  void follow_policy(std::function<void(bool followed)> then = {});
  void when_gone(Callback action) { when_gone_.push_back(std::move(action)); }

 private:
  enum class Stage : std::uint8_t { admitting, running, asking, retrying, finishing, returned };

  void launch();
  /// Its session's, with its own grants.
  [[nodiscard]] Policy policy() const;
  void provide_result_file();
  void provide_for_undo(order::Launch& launch);
  void provide_limits(order::Launch& launch);
  /// Returns false if its processes cannot be put under the session's present limits.
  bool follow_limits();
  void record_limits_hit();
  void on_admission(bool admitted);
  void try_launch();
  void take_attempt();
  [[nodiscard]] Attempt::Observer observer();
  [[nodiscard]] std::unique_ptr<InputFeed> make_input();
  void withhold(int signal);
  bool pass_output(Stream stream, std::string_view bytes);
  void on_refusal(const report::Refused& refused);
  void await_proxy(const Ending& ending, int round);
  void on_ending(const Ending& ending);
  void on_gone();
  void ask_after_failure();
  void on_ruling_after_failure(const Ruling& ruling);
  [[nodiscard]] bool still_holds(const Ruling& ruling);
  void retry();
  void keep_time();
  void finish();
  void conclude();
  void publish_result();
  void leave_if_done();

  Broker& broker_;
  std::shared_ptr<Session> session_;
  RunSpec spec_;
  RunRecord record_;
  std::shared_ptr<Job> job_;
  std::optional<PromisedResult> result_file_;
  std::optional<RunTerminal> terminal_;
  std::shared_ptr<Callback> on_client_close_;
  std::weak_ptr<Connection> borrower_;
  std::shared_ptr<Callback> on_borrower_close_;
  std::unique_ptr<InputFeed> input_;
  TimeLimit time_limit_;
  RunApprovals approvals_;
  Admission admission_;
  std::optional<ShapedStream> shaped_;
  ActionServer actions_;
  std::shared_ptr<RunNetwork> network_;
  std::shared_ptr<StagedChanges> staged_;
  Timer settling_;
  std::optional<RunGroup> group_;     ///< Empty unless the attempt has limits.
  std::unique_ptr<Attempt> attempt_;  ///< Null if the command was never started.
  Stage stage_ = Stage::admitting;
  std::string launched_under_;
  std::uint64_t narrowings_at_launch_ = 0;
  bool had_once_grant_ = false;
  std::map<std::int64_t, RunApprovals::Ticket> held_;  ///< By the supervisor's ticket.
  Ending ending_ = Lost{};
  std::optional<Ruling> retry_ruling_;
  std::optional<Outcome> cause_;
  bool interrupted_ = false;
  bool leaving_ = false;
  std::vector<Callback> when_gone_;
};

}  // namespace sbx
