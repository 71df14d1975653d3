#pragma once

#include <functional>

#include "platform/posix/files.hpp"
#include "tests/bench/benchmark.hpp"
#include "tests/bench/side_daemon.hpp"

namespace sbx::bench {

/// The run whose time and memory should stay flat.
struct Probe {
  Words options{};  ///< For `sbxctl run`.
  Words command{"true"};
  int rounds = 200;
};

/// Runs, each with a `sbxctl` of its own, that have done the probe's command and then wait.
class WaitingRuns {
 public:
  WaitingRuns(const Stage& stage, Environment environment, const Probe& probe);
  WaitingRuns(const WaitingRuns&) = delete;
  WaitingRuns& operator=(const WaitingRuns&) = delete;
  ~WaitingRuns() { release(); }

  /// Starts so many at once, and returns when all of them wait.
  void add(int count);
  /// Lets all end, and throws unless each exits 0.
  void finish();
  [[nodiscard]] const std::vector<pid_t>& clients() const { return clients_; }

 private:
  /// Returns how many failed.
  int release();

  Environment environment_;
  Words command_;
  Pipe input_ = make_pipe();
  Pipe output_ = make_pipe();
  std::vector<pid_t> clients_;
};

/// Brings a daemon to a size, and says what to run there.
using Grow = std::function<Probe(SideDaemon& daemon, int size)>;

/// One run's time and memory on two daemons: one of the usual size, and one of ten times that.
std::vector<Figure> growth(const Stage& stage, const std::string& things, int usual, const Grow& grow);
/// Met if the tenfold figure is not much above the usual one.
Figure flatness(const std::string& what, double usual, double tenfold, std::string_view unit);

}  // namespace sbx::bench
