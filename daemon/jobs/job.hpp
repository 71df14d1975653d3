#pragma once

#include <functional>
#include <list>
#include "daemon/jobs/job_log.hpp"
#include "platform/terminal/screen_modes.hpp"
#include "protocol/messages/run_result.hpp"
#include "protocol/rpc/wall_time.hpp"

namespace sbx {

/// What any client may learn of a run, while it goes on and for a while after.
class Job {
 public:
  struct Facts {
    std::string run;
    std::string session;
    std::string command;  ///< Masked, as is the next.
    std::string restart;  ///< The shell command that starts it again.
    bool background = false;
    bool terminal = false;
    WallTime started = wall_time_now();
  };
  /// Called after each change, until it returns true.
  using Watcher = std::function<bool(const Job&)>;
  using Tap = std::function<void(Stream, std::string_view)>;

  explicit Job(Facts given) : facts(std::move(given)) {}

  /// For output that no client of the run takes.
  void add_output(Stream stream, std::string_view bytes);
  /// For all output that passes the daemon, whoever takes it.
  void glimpse(std::string_view bytes);
  void set_result(RunResult result);
  void set_gone();
  /// Something else has changed, such as whether it waits for an answer.
  void changed();

  /// Calls it at once as well. It is dropped when its owner has gone.
  void watch(const std::weak_ptr<void>& owner, Watcher watcher);
  /// The output goes there in place of the log.
  void tap(Tap tap) { tap_ = std::move(tap); }

  [[nodiscard]] const JobLog& log() const { return log_; }
  /// The last 4 KiB that were glimpsed.
  [[nodiscard]] const std::string& latest() const { return latest_; }
  /// Grows with each change.
  [[nodiscard]] std::int64_t version() const { return version_; }
  /// Those of its terminal at the end of the log.
  [[nodiscard]] const ScreenModes& modes() const { return modes_; }
  [[nodiscard]] const std::optional<RunResult>& result() const { return result_; }
  /// Whether none of its processes is left, and all their output is in.
  [[nodiscard]] bool is_gone() const { return gone_; }
  /// Whether it runs without a client: from its start, or since it has returned and left something running.
  [[nodiscard]] bool is_detached() const {
    return facts.background || (result_ && result_->left_running != 0);
  }

  const Facts facts;

 private:
  struct Watching {
    Watcher watcher;
    std::weak_ptr<void> owner;
  };

  JobLog log_;
  std::string latest_;
  std::int64_t version_ = 1;
  ScreenModes modes_;
  std::optional<RunResult> result_;
  bool gone_ = false;
  std::list<Watching> watching_;
  Tap tap_;
};

}  // namespace sbx
