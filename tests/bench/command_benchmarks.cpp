// What confinement adds to the time of a command.

#include <fcntl.h>

#include "platform/posix/files.hpp"
#include "platform/posix/places.hpp"
#include "tests/bench/benchmark.hpp"
#include "tests/bench/timing.hpp"

namespace sbx::bench {
namespace {

/// Several hundred headers and little code, so that opening files weighs more than it usually does.
constexpr std::string_view source = R"(#include <algorithm>
#include <iostream>
#include <map>
#include <string>
#include <vector>

int main() {
  std::map<std::string, int> counts;
  for (std::string word; std::cin >> word;) ++counts[word];
  std::vector<std::pair<std::string, int>> rows(counts.begin(), counts.end());
  std::ranges::sort(rows, {}, &std::pair<std::string, int>::second);
  for (const auto& [word, count] : rows) std::cout << count << ' ' << word << '\n';
}
)";

}  // namespace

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
  const Words plain{"bwrap",
                    "--unshare-all",
                    "--new-session",
                    "--die-with-parent",
                    "--ro-bind",
                    "/",
                    "/",
                    "--dev",
                    "/dev",
                    "--proc",
                    "/proc",
                    "--bind",
                    stage.workspace(),
                    stage.workspace(),
                    "--bind",
                    "/tmp",
                    "/tmp",
                    "bash",
                    "-c",
                    "true"};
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

std::vector<Figure> compile(const Stage& stage) {
  write_all(open_file(stage.workspace() + "/words.cpp", O_WRONLY | O_CREAT | O_TRUNC, 0644).get(), source);
  const auto [bare, confined] = compare(10, stage, {"g++", "-std=c++20", "-O2", "-c", "words.cpp"});
  return {{"g++ -O2 -c, one file", quantity(bare, 0, "ms"), quantity(confined, 0, "ms"),
           quantity(confined / bare, 3, "x"), "1.1 x", standing_of(confined / bare <= 1.1)}};
}

}  // namespace sbx::bench
