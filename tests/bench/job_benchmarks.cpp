// A key's way to a command's terminal and back, and what idle jobs cost.

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/text.hpp"
#include "tests/bench/benchmark.hpp"
#include "tests/bench/cost.hpp"
#include "tests/bench/timing.hpp"

namespace sbx::bench {
namespace {

constexpr const char* repeater = "stty raw -echo; printf @; exec cat";

void read_through(const Fd& screen, char last) {
  for (std::array<char, 256> bytes{};;) {
    if (pollfd readable{screen.get(), POLLIN, 0}; ::poll(&readable, 1, 10'000) == 0)
      throw std::runtime_error("the terminal stays silent");
    const ssize_t size = check(::read(screen.get(), bytes.data(), bytes.size()), "read");
    if (std::string_view(bytes.data(), static_cast<std::size_t>(size)).ends_with(last)) return;
  }
}

double echo_time(const Stage& stage, const Words& command) {
  const Fd screen(check(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), "posix_openpt"));
  check(::grantpt(screen.get()), "grantpt");
  check(::unlockpt(screen.get()), "unlockpt");
  const Fd device = open_file(::ptsname(screen.get()), O_RDWR | O_NOCTTY);
  const pid_t child = spawn(command, stage.environment(), {device.get(), device.get(), device.get()});
  read_through(screen, '@');
  std::vector<double> times(500);
  for (double& time : times) {
    // Between a person's keys, everything falls asleep.
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    time = milliseconds_of([&] {
      write_all(screen.get(), "k");
      read_through(screen, 'k');
    });
  }
  ::kill(child, SIGTERM);
  wait_for(child);
  return median(times);
}

std::string start_job(const Stage& stage, const Words& words) {
  Words arguments{"run", "--background"};
  arguments.insert(arguments.end(), words.begin(), words.end());
  Pipe printed = make_pipe();
  const pid_t child =
      spawn(stage.sbxctl(arguments), stage.environment(), {-1, printed.write.get(), STDERR_FILENO});
  printed.write.close();
  const std::string run = read_all(printed.read.get());
  if (wait_for(child) != 0) throw std::runtime_error("a job did not start");
  return std::string(trim(run));
}

}  // namespace

std::vector<Figure> key_echo(const Stage& stage) {
  const std::string bare = quantity(echo_time(stage, {"bash", "-c", repeater}), 2, "ms");
  const auto figure = [&](const char* what, const Words& arguments) {
    const double time = echo_time(stage, stage.sbxctl(arguments));
    return Figure{what, bare, quantity(time, 2, "ms"), "", "under 2 ms", standing_of(time < 2)};
  };
  return {figure("a key's echo, run --tty", {"run", "--tty", "-c", repeater}),
          figure("  through attach", {"attach", start_job(stage, {"--tty", "-c", repeater})})};
}

std::vector<Figure> idle_jobs(const Stage& stage) {
  constexpr int jobs = 200;
  const pid_t daemon = stage.daemon();
  for (int job = 0; job < jobs; ++job) {
    Words words{"-c", "echo ready; exec sleep 600"};
    if (job % 2 == 0) words.emplace_back("--tty");
    stage.run(stage.sbxctl({"wait", start_job(stage, words), "--until", "ready"}));
  }
  std::this_thread::sleep_for(std::chrono::seconds(2));
  const Cost before = cost_of(daemon);
  std::this_thread::sleep_for(std::chrono::seconds(5));
  const Cost after = cost_of(daemon);
  const double each = after.megabytes / jobs;
  const double busy = after.milliseconds - before.milliseconds;
  return {{"200 idle jobs, each", "", "", quantity(each, 2, "MB"), "under 2 MB", standing_of(each < 2)},
          {"  CPU of all in 5 s", "", "", quantity(busy, 2, "ms"), "under 1 ms", standing_of(busy < 1)}};
}

}  // namespace sbx::bench
