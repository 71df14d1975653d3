#pragma once

#include <list>
#include <memory>

#include "daemon/process/attempt.hpp"
#include "daemon/process/input_feed.hpp"
#include "daemon/sessions/session.hpp"

namespace sbx {

/// A supervisor that has its rules and waits for a launch, with its command's input.
struct PreparedAttempt {
  std::unique_ptr<InputFeed> input;
  std::unique_ptr<Attempt> attempt;
};

/// Supervisors started ahead of time, so that a session's next run need not wait for one. A spare ends when
/// its session's policy changes, or after a minute.
class SpareAttempts {
 public:
  SpareAttempts(EventLoop& loop, Children& children) : loop_(loop), children_(children) {}

  /// The session's spare, or else a new one.
  PreparedAttempt take(const Session& session);
  /// Starts a spare for the session, unless it has one or there are enough.
  void prepare(const Session& session);
  /// Ends the session's spare, and calls back when it is gone.
  void discard(const Session& session, const Callback& then = [] {});

 private:
  struct Spare {
    explicit Spare(EventLoop& loop) : expiry(loop) {}
    const Session* session = nullptr;
    std::string policy;  ///< Empty once it has been told to end.
    PreparedAttempt prepared;
    Timer expiry;
    std::vector<Callback> when_gone;
  };

  PreparedAttempt start(const Session& session);
  static void end(Spare& spare);

  EventLoop& loop_;
  Children& children_;
  std::list<Spare> spares_;
};

}  // namespace sbx
