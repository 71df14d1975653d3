#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <optional>

#include "platform/posix/fd.hpp"

namespace boost::asio {
class io_context;
}

// The daemon's one event loop. Asio is slow to compile, so most files see only these classes.
// A callback is never called once the object that was given it is gone.
namespace sbx {

using Callback = std::function<void()>;
using Clock = std::chrono::steady_clock;

/// Hears how work that goes on later has ended: with what it threw, or with null.
using Done = std::function<void(const std::exception_ptr&)>;

/// Does a step of such work. `failed` is called only if it throws.
inline void guarded(const Done& failed, const Callback& step) {
  try {
    step();
  } catch (...) {
    failed(std::current_exception());
  }
}

class EventLoop {
 public:
  /// A resolver can be slow for minutes, and must not hold up the opening of sessions.
  enum class Pool : std::uint8_t { disk, name_lookups };

  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  /// Until `stop`. An exception that escapes a callback is logged, and the loop goes on.
  void run();
  void stop();
  /// Any thread may call this.
  void post(Callback action);
  void on_signal(int signal, Callback action);
  /// Does blocking work on another thread, then calls `then` on the loop with what it threw, if anything.
  void offload(Callback work, Done then, Pool pool = Pool::disk);

  boost::asio::io_context& context();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

class Timer {
 public:
  explicit Timer(EventLoop& loop);
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer();

  /// Replaces what was set before.
  void start(Clock::duration delay, Callback action);
  void stop();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Owns a descriptor, makes it non-blocking, and calls back once each time that it is asked to.
class Watch {
 public:
  Watch(EventLoop& loop, Fd fd);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  [[nodiscard]] int fd() const;
  void when_readable(Callback action);
  void when_writable(Callback action);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

inline std::int64_t milliseconds_since(Clock::time_point start) {
  return std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start).count();
}

inline Clock::duration from_seconds(double seconds) {
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

}  // namespace sbx
