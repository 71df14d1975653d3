#include <algorithm>
#include <array>
#include <iomanip>
#include <iostream>
#include <sstream>

#include "platform/posix/process.hpp"
#include "policy/path.hpp"
#include "tests/bench/benchmark.hpp"
#include "tests/bench/network_client.hpp"
#include "tests/bench/trapping_threads.hpp"
#include "tests/bench/work.hpp"

namespace sbx::bench {
namespace {

/// A variant of another benchmark runs only when its whole name is given.
enum class Picked : std::uint8_t { by_any_part, by_name };

struct Benchmark {
  std::string name;
  std::function<Measure> measure;
  Picked picked = Picked::by_any_part;
};

std::vector<Benchmark> all_benchmarks() {
  std::vector<Benchmark> benchmarks{
      {"start-up", start_up},
      {"first-run", first_run},
      {"typescript", typescript},
      {"bubblewrap", bubblewrap_start_up},
      {"mcp", mcp_call},
      {"decision", decision},
      {"judging", judging},
      {"idle-memory", idle_memory},
      {"output", output},
      {"shaping", shaping},
      {"approval", approval},
      {"top", top_latency},
      {"npm-ci", npm_ci},
      {"ledger", ledger_cost},
      {"log", ledger_search},
      {"net-download", download},
      {"net-login", ended_tls},
      {"net-connect", new_connection},
      {"net-open", open_connections},
      {"echo", key_echo},
      {"idle-jobs", idle_jobs},
      {"undo-build", undo_build},
      {"undo-rm", undo_removal},
      {"undo-large", undo_large},
      {"growth-workspace-size", workspace_size},
      {"growth-rules", rules_growth},
      {"growth-sessions", sessions_growth},
      {"growth-runs", runs_growth},
      {"growth-threads", threads_growth},
      {"growth-ledger", ledger_growth},
      {"endurance", [](const Stage& stage) { return endurance(stage, 100'000); }},
      {"endurance-short", [](const Stage& stage) { return endurance(stage, 20'000); }, Picked::by_name},
      {"peers", beside_peers},
  };
  for (const Work& work : works()) {
    const auto among = [&work](Field field) {
      return [&work, field](const Stage& stage) { return one_work(stage, work, field); };
    };
    benchmarks.push_back({"work-" + work.name, among(Field::sbx_alone)});
    benchmarks.push_back({"peers-" + work.name, among(Field::with_peers), Picked::by_name});
  }
  return benchmarks;
}

bool picks(const std::string& word, const Benchmark& benchmark) {
  return benchmark.picked == Picked::by_name ? benchmark.name == word
                                             : benchmark.name.find(word) != std::string::npos;
}

void check_words(const Words& words, const std::vector<Benchmark>& benchmarks) {
  for (const std::string& word : words) {
    if (std::ranges::any_of(benchmarks, [&](const Benchmark& known) { return picks(word, known); })) continue;
    std::string message = "no benchmark's name holds \"" + word + "\"; there are:";
    for (const Benchmark& known : benchmarks) message.append(" ").append(known.name);
    throw std::runtime_error(message);
  }
}

void print_row(std::string_view name, const Figure& figure) {
  constexpr std::array remarks{"", ": met", ": MISSED"};
  std::cout << std::left << std::setw(23) << name << std::setw(32) << figure.what << std::setw(13)
            << figure.bare << std::setw(16) << figure.confined << std::setw(17) << figure.result
            << figure.target << remarks.at(static_cast<std::size_t>(figure.standing)) << '\n';
}

int measure(const Stage& stage, const Benchmark& benchmark) {
  const int status = stage.enter([&] {
    stage.run(stage.confined({"true"}));
    for (const Figure& figure : benchmark.measure(stage)) print_row(benchmark.name, figure);
    return 0;
  });
  // In a process of its own, so that it also follows a benchmark that died.
  const int stopped = stage.enter([&] {
    stage.run(stage.sbxctl({"shutdown", "--force"}));
    return 0;
  });
  return std::max(status, stopped);
}

int measure_all(const Words& words) {
  const std::vector<Benchmark> benchmarks = all_benchmarks();
  check_words(words, benchmarks);
  print_row("BENCHMARK", {"WHAT", "BARE", "CONFINED", "RESULT", "TARGET"});
  for (const Benchmark& benchmark : benchmarks) {
    const auto picked = [&](const std::string& word) { return picks(word, benchmark); };
    if (words.empty() ? benchmark.picked == Picked::by_name : std::ranges::none_of(words, picked)) continue;
    const Stage stage(parent_path(program_directory()) + "/bin");
    if (const int status = measure(stage, benchmark); status != 0) return status;
  }
  return 0;
}

}  // namespace

std::string quantity(double value, int decimals, std::string_view unit) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << value << ' ' << unit;
  return text.str();
}

}  // namespace sbx::bench

int main(int count, char** words) {
  try {
    if (count > 1 && std::string_view(words[1]) == sbx::bench::client_option)
      return sbx::bench::network_client({words + 2, words + count});
    if (count > 1 && std::string_view(words[1]) == sbx::bench::threads_option)
      return sbx::bench::trapping_threads({words + 2, words + count});
    return sbx::bench::measure_all({words + 1, words + count});
  } catch (const std::exception& error) {
    std::cerr << "sbx-bench: " << error.what() << '\n';
    return 2;
  }
}
