#pragma once

#include "tests/bench/race.hpp"

// The races as the manual shows them. The first race has a lane for every contender.
namespace sbx::bench {

/// Markdown: the machine, the table, what was left out and why, and the chart's place.
std::string race_table(const std::vector<Race>& races, const Words& versions);
/// SVG: a panel of bars for each race.
std::string race_chart(const std::vector<Race>& races);

}  // namespace sbx::bench
