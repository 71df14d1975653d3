#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tests/bench/stage.hpp"

namespace sbx::bench {

enum class Standing : std::uint8_t { no_target, met, missed };

/// One line of the report.
struct Figure {
  std::string what;
  std::string bare;
  std::string confined;
  std::string result;
  std::string target{};
  Standing standing = Standing::no_target;
};

/// Gets a daemon of its own that has served one run. Throws if it could not measure.
using Measure = std::vector<Figure>(const Stage&);

Measure start_up, first_run, bubblewrap_start_up, idle_memory, output, approval, ledger_cost, ledger_search;
Measure download, new_connection, open_connections, ended_tls;
Measure decision, workspace_size, judging, shaping;
Measure typescript;
Measure npm_ci, top_latency;
Measure key_echo, idle_jobs;
Measure mcp_call;
Measure undo_build, undo_removal, undo_large;
Measure rules_growth, sessions_growth, runs_growth, threads_growth, ledger_growth;
Measure beside_peers;

struct Work;
enum class Field : std::uint8_t { sbx_alone, with_peers };
/// One row of `beside_peers`.
std::vector<Figure> one_work(const Stage& stage, const Work& work, Field field);
std::vector<Figure> endurance(const Stage& stage, int runs);

constexpr Standing standing_of(bool met) { return met ? Standing::met : Standing::missed; }

/// As in `1.25 ms`.
std::string quantity(double value, int decimals, std::string_view unit);

}  // namespace sbx::bench
