#pragma once

#include <optional>
#include <string>
#include <variant>

#include "client/client.hpp"
#include "protocol/messages/question.hpp"
#include "protocol/messages/run_request.hpp"
#include "protocol/messages/run_result.hpp"

namespace sbx {

struct Output {
  Stream stream;
  std::string bytes;
  std::int64_t dropped = 0;  ///< How many bytes before these a job's log no longer had.
};
/// The last input has reached the command's pipe, so more may be sent.
struct InputTaken {};
/// The run waits for the user's answer to a question.
struct Waiting {
  std::string question;
  Moment when;
  std::string operation;
  std::string target;
};
struct Resumed {
  std::string question;
  Approval approval;
};
/// The command starts again. The output so far was its first attempt's.
struct Retrying {};
using RunEvent = std::variant<Output, Violation, InputTaken, Waiting, Resumed, Retrying, RunResult>;

/// A run, as its client sees it. Several may share a client.
class RemoteRun {
 public:
  /// Throws if the daemon refuses to start it.
  RemoteRun(Client& client, const RunRequest& request);
  /// Joins a job: its recent output comes as `Output` from that offset on, and then its result.
  RemoteRun(Client& client, std::string id, std::string session, std::int64_t offset);

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] const std::string& session() const { return session_; }

  void write_input(std::string_view bytes, bool last);
  void close_output(Stream stream);
  void signal(int number);
  void resize(TerminalSize size, bool redraw = false);
  void cancel();

  /// What a message from the client means for this run, if anything. The result is the last event.
  [[nodiscard]] std::optional<RunEvent> interpret(const Message& message) const;
  /// Waits for the next event and passes other messages over, so it suits a client with one run.
  RunEvent next();

 private:
  void read_on() const;
  [[nodiscard]] std::optional<RunEvent> interpret_reply(const Message& message) const;

  Client& client_;
  std::string id_;
  std::string session_;
  std::int64_t input_request_ = -1;
  // Interpreting one page of a job's log asks for the next.
  mutable std::int64_t log_request_ = -1;
  mutable std::int64_t result_request_ = -1;
  mutable std::int64_t offset_ = 0;
  mutable bool returned_ = false;
  std::int64_t return_request_ = -1;
};

}  // namespace sbx
