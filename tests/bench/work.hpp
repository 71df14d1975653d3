#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/bench/stage.hpp"

namespace sbx::bench {

enum class Goal : std::uint8_t {
  multiple,  ///< At most `target` times bare.
  fastest,   ///< At most `target` milliseconds more than bare, and ahead of every peer.
};

/// A row of the comparison with the peers.
struct Work {
  std::string name;
  std::string title;
  std::vector<Words> commands;  ///< Each is a run of its own.
  double target;
  int seconds;  ///< How long all contenders together may take, which sets the number of rounds.
  Goal goal = Goal::multiple;
  std::string policy{};           ///< For a row of sbx alone.
  std::int64_t least_output = 0;  ///< In bytes, so that a contender cannot win by losing them.
};

const std::vector<Work>& works();

/// Makes the workspace a git repository of Boost's headers, with what the works need.
void plant_tree(const Stage& stage);
/// Removes what a work has made, and lets the machine come to rest.
void clear_up(const Stage& stage);

}  // namespace sbx::bench
