// What confinement adds to the time of a command.

#include "platform/posix/files.hpp"
#include "platform/posix/places.hpp"
#include "tests/bench/benchmark.hpp"
#include "tests/bench/peers.hpp"
#include "tests/bench/timing.hpp"

namespace sbx::bench {

std::vector<Figure> start_up(const Stage& stage) {
  const auto [bare, confined] = compare(300, stage, {"bash", "-c", "true"});
  return {{"bash -c true", quantity(bare, 2, "ms"), quantity(confined, 2, "ms"),
           "bare + " + quantity(confined - bare, 2, "ms"), "bare + 6 ms", standing_of(confined - bare <= 6)}};
}

std::vector<Figure> first_run(const Stage& stage) {
  const auto figure = [&](const char* what, bool is_first_ever) {
    std::vector<double> times;
    for (int round = 0; round < 30; ++round) {
      stage.run(stage.sbxctl({"shutdown"}));
      if (is_first_ever) remove_tree(find_places(stage.environment()).state);
      times.push_back(milliseconds_of([&] { stage.run(stage.confined({"bash", "-c", "true"})); }));
    }
    const double time = median(times);
    return Figure{what, "", quantity(time, 1, "ms"), "", "50 ms", standing_of(time <= 50)};
  };
  return {figure("with no daemon", false), figure("and with no ledger", true)};
}

std::vector<Figure> bubblewrap_start_up(const Stage& stage) {
  const Words plain = followed_by(plain_bwrap(stage), {"bash", "-c", "true"});
  const Words ours = stage.sbxctl({"run", "--backend", "bubblewrap", "--", "bash", "-c", "true"});
  const auto figure = [&](const char* what, std::chrono::milliseconds pause) {
    const auto [bare, confined] = compare(150, [&] { stage.run(plain); }, [&] { stage.run(ours); }, pause);
    return Figure{what,
                  quantity(bare, 2, "ms"),
                  quantity(confined, 2, "ms"),
                  "bwrap + " + quantity(confined - bare, 2, "ms"),
                  "bwrap + 5 ms",
                  standing_of(confined - bare <= 5)};
  };
  // The pause lets the next run's sandbox be made ahead, as it is between an agent's commands.
  return {figure("bash -c true, 50 ms apart", std::chrono::milliseconds(50)), figure("back to back", {})};
}

}  // namespace sbx::bench
