#pragma once

#include "daemon/loop/countdown.hpp"
#include "daemon/loop/event_loop.hpp"
#include "daemon/runs/run.hpp"
#include "daemon/runs/runs.hpp"
#include "daemon/startup/daemon_paths.hpp"
#include "policy/commands/declared_call.hpp"

namespace sbx {

/// Starts the runs that do sessions' actions, within the limits on how many and how often.
class Actions final : public SessionObserver {
 public:
  Actions(EventLoop& loop, const DaemonPaths& paths, Runs& runs) : loop_(loop), paths_(paths), runs_(runs) {}

  /// Throws if the call is turned away.
  std::shared_ptr<Run> start(const DeclaredCall& call, const Run& caller);
  void closing(const Session& session, const Countdown& /*done*/) override { calls_.erase(session.name()); }

 private:
  void count_call(const Session& session, const RunSpec::Called& called);

  EventLoop& loop_;
  const DaemonPaths& paths_;
  Runs& runs_;
  /// When each action was called within the last minute, by the root of a family of sessions.
  std::map<std::string, std::map<std::string, std::deque<Clock::time_point>>> calls_;
};

}  // namespace sbx
