#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/approvals/inquiry.hpp"
#include "daemon/attempt.hpp"
#include "daemon/commands/admission.hpp"
#include "daemon/input_feed.hpp"
#include "daemon/network/run_network.hpp"
#include "daemon/output/shaped_stream.hpp"
#include "daemon/run_record.hpp"
#include "daemon/time_limit.hpp"
#include "protocol/run_request.hpp"

namespace sbx {

/// One command of a session. It returns to its client when its first process ends, and lives on, confined,
/// until all that it left running has ended too.
///
///     admitting -> running -> (asking -> (retrying -> running)) -> finishing -> returned
class Run : public std::enable_shared_from_this<Run> {
 public:
  Run(Broker& broker, std::string id, std::shared_ptr<Session> session, RunRequest request,
      const std::shared_ptr<Connection>& client);

  /// If this throws, nothing was started.
  void start();

  [[nodiscard]] const std::string& id() const { return record_.id(); }
  [[nodiscard]] Session& session() const { return *session_; }
  [[nodiscard]] const std::string& command() const { return record_.command(); }
  [[nodiscard]] bool has_returned() const { return stage_ == Stage::returned; }
  [[nodiscard]] bool is_waiting() const { return inquiry_.is_waiting(); }
  /// Whether it has yet to return, or has left a process running.
  [[nodiscard]] bool is_active() const { return !has_returned() || record_.left_running(); }
  [[nodiscard]] bool belongs_to(const std::shared_ptr<Connection>& client) const {
    return record_.client() == client;
  }

  InputFeed& input() { return *input_; }
  void close_output(Stream stream);
  void signal(int number);
  /// Ends the whole tree. Of several causes, the first is the outcome.
  void end(Outcome cause);
  /// Puts the running processes under the session's present policy. See `Attempt::confine`.
  void follow_policy(std::function<void(bool followed)> then = {});
  void when_gone(Action action) { when_gone_.push_back(std::move(action)); }

 private:
  enum class Stage : std::uint8_t { admitting, running, asking, retrying, finishing, returned };

  void launch();
  void on_admission(bool admitted);
  void try_launch();
  void take_attempt();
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
  void leave_if_done();

  Broker& broker_;
  std::shared_ptr<Session> session_;
  Errand errand_;
  RunRecord record_;
  std::shared_ptr<Action> on_client_close_;
  std::unique_ptr<InputFeed> input_;
  TimeLimit time_limit_;
  Inquiry inquiry_;
  Admission admission_;
  std::optional<ShapedStream> shaped_;
  std::shared_ptr<RunNetwork> network_;
  Timer settling_;
  std::unique_ptr<Attempt> attempt_;  ///< Null if the command was never started.
  Stage stage_ = Stage::admitting;
  std::string launched_under_;
  std::map<std::int64_t, Inquiry::Ticket> held_;  ///< By the supervisor's ticket.
  Ending ending_ = Lost{};
  std::optional<Ruling> retry_ruling_;
  std::optional<Outcome> cause_;
  bool interrupted_ = false;
  bool leaving_ = false;
  std::vector<Action> when_gone_;
};

}  // namespace sbx
