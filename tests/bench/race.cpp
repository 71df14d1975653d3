#include "tests/bench/race.hpp"

#include <algorithm>
#include <sstream>

#include "tests/bench/timing.hpp"

namespace sbx::bench {
namespace {

void perform(const Work& work, const Runner& run) {
  std::int64_t bytes = 0;
  for (const Words& command : work.commands) bytes += run_well(run, command);
  if (bytes < work.least_output)
    throw std::runtime_error("only " + std::to_string(bytes) + " bytes of output came");
}

/// Why the contender cannot do the work; empty if it has just done it.
std::string obstacle_to(const Stage& stage, const Work& work, const Contender& contender) {
  if (!contender.absence.empty()) return contender.absence;
  clear_up(stage);
  try {
    perform(work, contender.run);
    return "";
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace

std::string in_milliseconds(double milliseconds) {
  if (milliseconds < 10) return quantity(milliseconds, 2, "ms");
  return quantity(milliseconds, milliseconds < 100 ? 1 : 0, "ms");
}

std::string Race::score(const Lane& lane, std::string_view times) const {
  if (!lane.milliseconds) return "not measured";
  if (work->goal == Goal::fastest) return in_milliseconds(*lane.milliseconds);
  return quantity(*lane.milliseconds / bare, 2, times);
}

std::string Race::target(std::string_view times) const {
  std::ostringstream text;
  if (work->goal == Goal::fastest) {
    text << "bare + " << work->target << " ms" << (lanes.size() > 1 ? ", and first" : "");
  } else {
    text << work->target << ' ' << times;
  }
  return text.str();
}

Standing Race::standing() const {
  const std::optional<double> ours = lanes.front().milliseconds;
  if (!ours) return Standing::no_target;
  if (work->goal == Goal::multiple) return standing_of(*ours <= work->target * bare);
  const auto is_ahead = [&](const Lane& lane) { return lane.milliseconds && *lane.milliseconds < *ours; };
  return standing_of(*ours <= bare + work->target && std::ranges::none_of(lanes, is_ahead));
}

Race run_race(const Stage& stage, const Work& work, const std::vector<Contender>& sandboxes, double seconds) {
  const Runner bare = prefixed(stage.environment(), {});
  std::vector<std::function<void()>> turns{[&] { perform(work, bare); }};
  Race race{&work};
  const double first_round = milliseconds_of([&] {
    clear_up(stage);
    turns.front()();
    for (const Contender& sandbox : sandboxes) {
      race.lanes.push_back({.name = sandbox.name, .absence = obstacle_to(stage, work, sandbox)});
      if (race.lanes.back().absence.empty()) turns.emplace_back([&] { perform(work, sandbox.run); });
    }
  });
  race.rounds = std::clamp(static_cast<int>(seconds * 1000 / first_round) - 1, 3, 300);
  const std::vector<double> medians = take_turns(race.rounds, turns, [&] { clear_up(stage); });
  auto next = medians.begin();
  race.bare = *next++;
  for (Lane& lane : race.lanes) {
    if (lane.absence.empty()) lane.milliseconds = *next++;
  }
  return race;
}

}  // namespace sbx::bench
