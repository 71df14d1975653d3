#pragma once

#include <array>
#include <optional>

#include "client/remote_run.hpp"
#include "client/sbxctl/approver.hpp"
#include "client/sbxctl/user_terminal.hpp"
#include "platform/posix/signal_pipe.hpp"

namespace sbx::ctl {

/// Joins a run to this process's streams and signals, so that it behaves like a child.
class Relay {
 public:
  /// Starts the run. An approver, if there is one, is served meanwhile.
  Relay(Client& client, const RunRequest& request, Approver* approver);

  /// Joins a terminal job instead, whose output it shows from that offset on. The key leaves it running.
  Relay(Client& client, const std::string& run, const std::string& session, std::int64_t offset,
        char detach_key);

  /// If the daemon dies, the result says that the run was lost.
  /// Nothing if the user has detached.
  std::optional<RunResult> finish();
  /// Whether this process got that signal.
  [[nodiscard]] bool was_sent(int signal) const;

 private:
  std::optional<RunResult> handle(RunEvent event);
  void wait();
  [[nodiscard]] bool is_asking() const { return approver_ != nullptr && approver_->is_asking(); }
  void say(const std::string& lines) const;
  void stop_asking();
  void release_output();
  void forward_signals();
  void forward_input();
  void write_output(const Output& output);
  void give_back_input(std::int64_t consumed) const;

  Client& client_;
  Approver* approver_;
  bool wants_input_;
  SignalPipe signals_;
  RemoteRun run_;
  std::optional<UserTerminal> terminal_;
  std::optional<char> detach_key_;
  bool detached_ = false;
  std::vector<int> sent_;
  std::vector<Output> held_;  ///< While a question is on the terminal.
  std::size_t held_bytes_ = 0;
  std::int64_t input_read_ = 0;
  bool input_ended_ = false;
  std::array<bool, 2> closed_{};
};

}  // namespace sbx::ctl
