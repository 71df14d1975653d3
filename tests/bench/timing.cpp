#include "tests/bench/timing.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <random>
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

std::vector<double> take_turns(int rounds, const std::vector<std::function<void()>>& works,
                               const std::function<void()>& prepare) {
  std::vector<std::size_t> order(works.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(std::random_device{}());
  std::vector<std::vector<double>> times(works.size());
  for (int round = 0; round < rounds; ++round) {
    for (const std::size_t turn : order) {
      prepare();
      times[turn].push_back(milliseconds_of(works[turn]));
    }
    // Each finds the caches as the one before left them. So two swap places, and more get new neighbours.
    std::ranges::reverse(order);
    if (works.size() > 2 && round % 2 == 1) std::ranges::shuffle(order, random);
  }
  std::vector<double> medians(works.size());
  std::ranges::transform(times, medians.begin(), median);
  return medians;
}

Comparison compare(int rounds, const std::function<void()>& bare, const std::function<void()>& confined,
                   std::chrono::milliseconds pause) {
  bare();
  confined();
  const auto medians = take_turns(rounds, {bare, confined}, [pause] { std::this_thread::sleep_for(pause); });
  return {medians[0], medians[1]};
}

Comparison compare(int rounds, const Stage& stage, const Words& command) {
  const Words confined = stage.confined(command);
  return compare(rounds, [&] { stage.run(command); }, [&] { stage.run(confined); });
}

}  // namespace sbx::bench
