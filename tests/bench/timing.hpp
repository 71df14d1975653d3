#pragma once

#include <functional>
#include <vector>

#include <chrono>
#include "tests/bench/stage.hpp"

namespace sbx::bench {

/// Medians, in milliseconds.
struct Comparison {
  double bare;
  double confined;
};

double milliseconds_of(const std::function<void()>& work);
double median(std::vector<double> samples);

/// Times the two in turn, so that a change in the machine's load falls on both. A first round is not counted.
Comparison compare(int rounds, const std::function<void()>& bare, const std::function<void()>& confined,
                   std::chrono::milliseconds pause = {});
Comparison compare(int rounds, const Stage& stage, const Words& command);

}  // namespace sbx::bench
