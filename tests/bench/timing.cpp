#include "tests/bench/timing.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace sbx::bench {

double milliseconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples.at((samples.size() - 1) / 2) + samples.at(samples.size() / 2)) / 2;
}

Comparison compare(int rounds, const std::function<void()>& bare, const std::function<void()>& confined,
                   std::chrono::milliseconds pause) {
  const auto time = [pause](const std::function<void()>& work) {
    std::this_thread::sleep_for(pause);
    return milliseconds_of(work);
  };
  bare();
  confined();
  std::vector<double> bare_times;
  std::vector<double> confined_times;
  for (int round = 0; round < rounds; ++round) {
    // Whichever goes second finds the warmer caches, so they swap places.
    const bool bare_first = round % 2 == 0;
    if (bare_first) bare_times.push_back(time(bare));
    confined_times.push_back(time(confined));
    if (!bare_first) bare_times.push_back(time(bare));
  }
  return {median(bare_times), median(confined_times)};
}

Comparison compare(int rounds, const Stage& stage, const Words& command) {
  const Words confined = stage.confined(command);
  return compare(rounds, [&] { stage.run(command); }, [&] { stage.run(confined); });
}

}  // namespace sbx::bench
