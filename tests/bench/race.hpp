#pragma once

#include <optional>

#include "tests/bench/benchmark.hpp"
#include "tests/bench/contender.hpp"
#include "tests/bench/work.hpp"

namespace sbx::bench {

/// One contender's result.
struct Lane {
  std::string name;
  std::optional<double> milliseconds{};  ///< The median.
  std::string absence{};                 ///< Why there is none.
};

/// One work, done in turns by bare, sbx and the peers.
struct Race {
  const Work* work;
  int rounds = 0;
  double bare = 0;
  std::vector<Lane> lanes{};  ///< The first is sbx's.

  /// A time as the work's target has it: in milliseconds, or as a multiple of bare.
  [[nodiscard]] std::string score(const Lane& lane, std::string_view times) const;
  [[nodiscard]] std::string target(std::string_view times) const;
  [[nodiscard]] Standing standing() const;
};

/// The first of `sandboxes` is sbx. One that fails the first round, which is not counted, is left out.
/// It takes about so many seconds, but at least three rounds.
Race run_race(const Stage& stage, const Work& work, const std::vector<Contender>& sandboxes, double seconds);

std::string in_milliseconds(double milliseconds);

}  // namespace sbx::bench
