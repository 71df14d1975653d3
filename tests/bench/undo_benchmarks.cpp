// What keeping for an undo adds to a confined command. "Bare" is here the same run with undo turned off.

#include <array>

#include "tests/bench/benchmark.hpp"
#include "tests/bench/timing.hpp"

namespace sbx::bench {
namespace {

/// `prepare` comes before each run, and is not timed.
Figure cost_of(const Stage& stage, const std::string& what, const std::string& text, int rounds, int most,
               const std::function<void()>& prepare) {
  write_file("off.json", R"({"undo": {"enabled": false}})");
  stage.run(stage.sbxctl({"session", "open", "off", "--policy", "off.json"}));
  stage.run(stage.sbxctl({"session", "open", "on"}));
  std::array<std::vector<double>, 2> times;
  for (int turn = 0; turn < 2 * rounds; ++turn) {
    const bool is_on = turn % 4 == 1 || turn % 4 == 2;
    prepare();
    const Words command = stage.sbxctl({"run", "--session", is_on ? "on" : "off", "-c", text});
    times.at(is_on ? 1 : 0).push_back(milliseconds_of([&] { stage.run(command); }));
  }
  const double off = median(times[0]);
  const double on = median(times[1]);
  const double added = 100 * (on - off) / off;
  return {what,
          quantity(off, 0, "ms"),
          quantity(on, 0, "ms"),
          quantity(added, 1, "% more"),
          quantity(most, 0, "%"),
          standing_of(added <= most)};
}

}  // namespace

std::vector<Figure> undo_build(const Stage& stage) {
  // Small files, whose earlier outputs are replaced: more keeping for each second than most builds have.
  for (int unit = 0; unit < 30; ++unit) {
    const std::string name = "unit" + std::to_string(unit);
    write_file(name + ".c", "#include <stdio.h>\n#include <stdlib.h>\nint " + name +
                                "(const char* text) { return printf(\"%ld\", atol(text)); }\n");
  }
  const std::string build =
      "for c in *.c; do gcc -O2 -g -MD -fPIC -c $c || exit; done; gcc -shared -o all.so *.o";
  stage.run({"bash", "-c", build});
  return {cost_of(stage, "30 C files, built again", build, 12, 5, [] {})};
}

std::vector<Figure> undo_removal(const Stage& stage) {
  const auto plant = [] {
    const std::string content(2000, 'x');
    for (int folder = 0; folder < 500; ++folder) {
      const std::string path = "tree/" + std::to_string(folder);
      for (int file = 0; file < 30; ++file) write_file(path + "/" + std::to_string(file), content);
    }
  };
  return {cost_of(stage, "rm -r of 15,000 files", "rm -r tree", 4, 50, plant)};
}

std::vector<Figure> undo_large(const Stage& stage) {
  stage.run({"bash", "-c",
             "yes | head -c 200M > log; for d in {1..140}; do mkdir -p tree/$d; (cd tree/$d; touch "
             "{1..1000}); done"});
  const auto time_of = [&](const Words& words) {
    return milliseconds_of([&] { stage.run(stage.sbxctl(words)); });
  };
  std::array<std::vector<double>, 3> times;
  for (int round = 0; round < 21; ++round) {
    times[0].push_back(time_of({"run", "-c", "echo more > /dev/null"}));
    times[1].push_back(time_of({"run", "-c", "echo more >> log"}));
  }
  for (int round = 0; round < 3; ++round) {
    time_of({"run", "-c", "mv tree moved"});
    times[2].push_back(time_of({"undo", "last"}));
  }
  const double added = median(times[1]) - median(times[0]);
  return {
      {"a line appended to 200 MB", quantity(median(times[0]), 1, "ms"), quantity(median(times[1]), 1, "ms"),
       quantity(added, 1, "ms more"), "5 ms", standing_of(added < 5)},
      {"undoing the rename of 140,000 files", "", quantity(median(times[2]), 0, "ms"), "", "1000 ms",
       standing_of(median(times[2]) < 1000)}};
}

}  // namespace sbx::bench
