#pragma once

#include <chrono>
#include <functional>
#include <vector>

#include "tests/bench/stage.hpp"

namespace sbx::bench {

/// Medians, in milliseconds.
struct Comparison {
  double bare;
  double confined;
};

double milliseconds_of(const std::function<void()>& work);
double median(std::vector<double> samples);

/// Times each once a round, so that a change in the machine's load falls on all, and returns their medians.
/// `prepare` comes before every turn, and is not timed.
std::vector<double> take_turns(int rounds, const std::vector<std::function<void()>>& works,
                               const std::function<void()>& prepare);
/// Two take turns, after a round that is not counted.
Comparison compare(int rounds, const std::function<void()>& bare, const std::function<void()>& confined,
                   std::chrono::milliseconds pause = {});
Comparison compare(int rounds, const Stage& stage, const Words& command);

}  // namespace sbx::bench
