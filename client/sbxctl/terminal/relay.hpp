#pragma once

#include <array>
#include <memory>
#include <optional>

#include "client/remote_run.hpp"
#include "client/sbxctl/approve/approver.hpp"
#include "client/sbxctl/terminal/borrowed_output.hpp"
#include "client/sbxctl/terminal/overlay_dialog.hpp"
#include "client/sbxctl/terminal/user_terminal.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "platform/terminal/screen_filter.hpp"

namespace sbx::ctl {

/// Joins a run to this process's streams and signals, so that it behaves like a child.
class Relay {
 public:
  /// Starts the run. An approver, if there is one, is served meanwhile. Its dialog may share the screen.
  Relay(Client& client, const RunRequest& request, Approver* approver, std::shared_ptr<SharedScreen> screen);

  /// A terminal job, and how to join it.
  struct Joining {
    std::string run;
    std::string session;
    std::string screen;   ///< Shown first.
    std::int64_t offset;  ///< Where in its log the output goes on.
    char detach_key;      ///< A control character, which leaves the job running.
  };
  Relay(Client& client, const Joining& job);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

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
  void show(Output output);
  void release_output();
  void forward_signals();
  void forward_input();
  void forward_keys(std::string_view keys);
  void write_output(const Output& output);
  void give_back_input(std::int64_t consumed) const;

  Client& client_;
  Approver* approver_;
  std::shared_ptr<SharedScreen> screen_;
  bool wants_input_;
  SignalPipe signals_;
  RemoteRun run_;
  BorrowedOutput borrowed_{client_, run_.id(),
                           [this](std::string bytes) { show({Stream::output, std::move(bytes)}); }};
  std::optional<UserTerminal> terminal_;
  std::optional<char> detach_key_;
  bool detached_ = false;
  std::string unsent_keys_;
  std::vector<int> sent_;
  std::array<ScreenFilter, 2> filters_;
  std::array<bool, 2> is_screen_{::isatty(STDOUT_FILENO) == 1, ::isatty(STDERR_FILENO) == 1};
  std::vector<Output> held_;  ///< While a question is on the terminal.
  std::size_t held_bytes_ = 0;
  std::int64_t input_read_ = 0;
  bool input_ended_ = false;
  std::array<bool, 2> closed_{};
};

}  // namespace sbx::ctl
