#pragma once

#include "daemon/jobs/job.hpp"
#include "daemon/output/shaped_stream.hpp"
#include "daemon/process/attempt.hpp"
#include "daemon/process/input_feed.hpp"
#include "daemon/report/run_record.hpp"
#include "daemon/rpc/connection.hpp"
#include "daemon/runs/run_machine.hpp"
#include "daemon/runs/run_terminal.hpp"

namespace sbx {

/// A run's input, its terminal, and where its output goes: to its client, its shaper or its job's log, or
/// past the daemon altogether.
class RunStreams {
 public:
  /// `returned` is called when lent output has been taken back.
  RunStreams(EventLoop& loop, const RunSpec& spec, const Session& session, const RunMachine& machine,
             RunRecord& record, Job& job, Callback returned);

  /// Whether it can take a spare supervisor, with the input that that was started with.
  [[nodiscard]] bool is_plain() const { return !input_ && !terminal_; }
  void adopt_input(std::unique_ptr<InputFeed> input) { input_ = std::move(input); }
  Attempt::Streams for_attempt();
  void attach(Attempt& attempt) { attempt_ = &attempt; }
  [[nodiscard]] bool has_terminal() const { return terminal_.has_value(); }
  [[nodiscard]] std::int64_t input_consumed() const { return input_ ? input_->consumed() : 0; }

  /// See `InputFeed::write`.
  void write_input(std::string bytes, bool last, Callback written);
  /// Throws `invalid-params` if it has no terminal.
  void resize(TerminalSize size, bool redraw);

  /// Returns false if the command should wait.
  bool pass_output(Stream stream, std::string_view bytes);
  /// Adds a line of sbx's own to standard error, unless it would spoil a screen or come only at the end.
  void interject(const std::string& line);
  /// Lets its client read that pipe itself, until it is taken back or the client goes. None where the daemon
  /// needs the bytes.
  Fd lend_output(Stream stream, const std::shared_ptr<Connection>& client);
  [[nodiscard]] bool has_lent_to(const std::shared_ptr<Connection>& client) const {
    return on_borrower_close_ && borrower_.lock() == client;
  }
  void take_back_output();

  /// Ends the input, and calls back when shaped output has been sent.
  void close(const Callback& then);

 private:
  InputFeed& input();

  EventLoop& loop_;
  const RunMachine& machine_;
  RunRecord& record_;
  Job& job_;
  Callback returned_;
  std::optional<RunTerminal> terminal_;
  std::unique_ptr<InputFeed> input_;
  std::optional<ShapedStream> shaped_;
  Attempt* attempt_ = nullptr;
  std::weak_ptr<Connection> borrower_;
  std::shared_ptr<Callback> on_borrower_close_;
  std::shared_ptr<Callback> resume_ = std::make_shared<Callback>([this] { attempt_->resume_output(); });
};

}  // namespace sbx
