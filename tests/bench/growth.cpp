#include "tests/bench/growth.hpp"

#include <unistd.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "platform/posix/process.hpp"
#include "tests/bench/cost.hpp"
#include "tests/bench/timing.hpp"

namespace sbx::bench {
namespace {

Words run_line(const Stage& stage, const Probe& probe, const Words& wrapper) {
  const Words options = followed_by(followed_by({"run"}, probe.options), {"--"});
  return followed_by(stage.sbxctl(options), followed_by(wrapper, probe.command));
}

/// What each further run adds to the daemon, the wardens and the clients.
double memory_of_a_run(const Stage& stage, SideDaemon& daemon, const Probe& probe) {
  constexpr int counted = 10;
  WaitingRuns runs(stage, daemon.environment(), probe);
  const auto held_after = [&](int more) {
    for (; more > 0; --more) runs.add(1);
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    double held = cost_of(daemon.process()).megabytes;
    for (const pid_t client : runs.clients()) held += megabytes(client, "RssAnon");
    return held;
  };
  // The first ones use up the wardens that were started ahead.
  const double before = held_after(2);
  const double after = held_after(counted);
  runs.finish();
  return (after - before) / counted;
}

}  // namespace

WaitingRuns::WaitingRuns(const Stage& stage, Environment environment, const Probe& probe)
    : environment_(std::move(environment)),
      command_(run_line(stage, probe, {"sh", "-c", R"("$@" && echo && exec cat)", "sh"})) {}

void WaitingRuns::add(int count) {
  for (int run = 0; run < count; ++run)
    clients_.push_back(
        spawn(command_, environment_, {input_.read.get(), output_.write.get(), STDERR_FILENO}));
  for (int waiting = 0; waiting < count; ++waiting) {
    if (!await_readable({output_.read.get()}, 60'000).front())
      throw std::runtime_error("only " + std::to_string(waiting) + " of " + std::to_string(count) +
                               " runs started");
    read_all(output_.read.get(), 1);
  }
}

int WaitingRuns::release() {
  input_.write.close();
  const auto failed = [](pid_t client) { return wait_for(client) != 0; };
  return static_cast<int>(std::ranges::count_if(std::exchange(clients_, {}), failed));
}

void WaitingRuns::finish() {
  if (const int failed = release(); failed != 0)
    throw std::runtime_error(std::to_string(failed) + " of the waiting runs failed");
}

Figure flatness(const std::string& what, double usual, double tenfold, std::string_view unit) {
  return {what,
          quantity(usual, 2, unit),
          quantity(tenfold, 2, unit),
          quantity(tenfold / usual, 2, "x"),
          "1.2 x",
          standing_of(tenfold <= 1.2 * usual)};
}

std::vector<Figure> growth(const Stage& stage, const std::string& things, int usual, const Grow& grow) {
  SideDaemon small(stage, "small");
  SideDaemon large(stage, "large");
  const Probe small_probe = grow(small, usual);
  const Probe large_probe = grow(large, 10 * usual);
  const auto timed = [&](const SideDaemon& daemon, const Probe& probe) {
    return [&daemon, command = run_line(stage, probe, {})] { run_in(daemon.environment(), command); };
  };
  // Without the pause, what one daemon does after its run would be charged to the other.
  const auto [small_time, large_time] = compare(small_probe.rounds, timed(small, small_probe),
                                                timed(large, large_probe), std::chrono::milliseconds(10));
  const double small_memory = memory_of_a_run(stage, small, small_probe);
  const double large_memory = memory_of_a_run(stage, large, large_probe);
  const auto resident = [](SideDaemon& daemon) {
    return quantity(megabytes(daemon.process(), "VmRSS"), 1, "MB");
  };
  return {
      {std::to_string(usual) + " and " + std::to_string(10 * usual) + " " + things, "usual", "tenfold", ""},
      flatness("  a run's time", small_time, large_time, "ms"),
      flatness("  a run's memory", small_memory, large_memory, "MB"),
      {"  the whole daemon", resident(small), resident(large), ""}};
}

}  // namespace sbx::bench
