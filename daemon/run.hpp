#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/attempt.hpp"
#include "daemon/input_feed.hpp"
#include "daemon/session.hpp"
#include "daemon/violation_log.hpp"
#include "protocol/run_request.hpp"

namespace sbx {

struct Broker;
class Connection;

/// One command of a session. It returns to its client when its first process ends, and lives on, confined,
/// until all that it left running has ended too.
class Run : public std::enable_shared_from_this<Run> {
 public:
  Run(Broker& broker, std::string id, std::shared_ptr<Session> session, RunRequest request,
      const std::shared_ptr<Connection>& client);

  /// If this throws, nothing was started.
  void start();

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] Session& session() const { return *session_; }
  [[nodiscard]] const std::string& command() const { return command_; }
  [[nodiscard]] bool has_returned() const { return returned_; }
  /// Whether any of its commands' processes is still there.
  [[nodiscard]] bool is_active() const { return !returned_ || left_running_; }
  [[nodiscard]] bool belongs_to(const std::shared_ptr<Connection>& client) const {
    return client_.lock() == client;
  }

  InputFeed& input() { return input_; }
  void close_output(Stream stream) { attempt_->close_output(stream); }
  void signal(int number);
  /// Ends the whole tree. Of several causes, the first is the outcome.
  void end(Outcome cause);
  /// Puts the running processes under the session's present policy.
  void follow_policy();
  void when_gone(Action action) { when_gone_.push_back(std::move(action)); }

 private:
  order::Launch plan_launch();
  bool pass_output(Stream stream, std::string_view bytes);
  void note_refusal(const Violation& violation);
  void finish(const Ending& ending);
  void leave();
  void tell_client(std::string_view method, json::object params);

  Broker& broker_;
  std::string id_;
  std::shared_ptr<Session> session_;
  RunRequest request_;
  std::string command_;
  std::weak_ptr<Connection> client_;
  std::shared_ptr<Action> on_client_close_;
  InputFeed input_;
  std::unique_ptr<Attempt> attempt_;
  Timer time_limit_;
  ViolationLog violations_;
  std::vector<std::string> withheld_variables_;
  std::optional<Outcome> cause_;
  bool returned_ = false;
  bool left_running_ = false;
  std::vector<Action> when_gone_;
};

}  // namespace sbx
