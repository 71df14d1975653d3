// What the ledger adds to a run, and how fast a full one is searched.

#include "daemon/ledger/store.hpp"
#include "platform/posix/places.hpp"
#include "policy/text.hpp"
#include "tests/bench/benchmark.hpp"
#include "tests/bench/growth.hpp"
#include "tests/bench/timing.hpp"

namespace sbx::bench {
namespace {

constexpr const char* details_of_a_run =
    R"({"command":"cargo test --workspace","cwd":"/home/u/app","outcome":"exited","exitCode":0,"attempts":1,)"
    R"("violations":0,"profile":"workspace","policy":"abe5958195eb1410-1","durationMs":1200})";

/// One entry a second up to now, from ten sessions. Every fiftieth run follows a refusal, and is denied.
constexpr const char* fill = R"sql(
  WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < ?1)
  INSERT INTO entries (time, type, session, run, verdict, details)
  SELECT ?2 - (?1 - n) * 1000, iif(n % 50 = 0, 'refusal', 'run'), 's' || (n / 100 % 10), 'r' || (n + (n % 50 = 0)),
         CASE n % 50 WHEN 0 THEN '' WHEN 1 THEN 'denied' ELSE 'clean' END, iif(n % 50 = 0, ?3, ?4)
  FROM counter
)sql";
constexpr const char* details_of_a_refusal =
    R"({"kind":"file","operation":"write","target":"/home/u/.notes/a.db","rule":"outside the writable roots",)"
    R"("program":"touch","approval":"no-approver","decidedBy":"rule"})";

void fill_ledger(const Environment& environment, std::int64_t entries) {
  sqlite::Database database(find_places(environment).state + "/ledger.db");
  database.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; DELETE FROM entries");
  database.prepare(fill).with({entries, wall_time_now(), details_of_a_refusal, details_of_a_run}).run();
}

bool has_ledger(Client& client) {
  const json::object status = client.call("daemon.status");
  return Fields(status).text("ledgerProblem").empty();
}

Figure cost_to_a_run(const Stage& stage) {
  // An entry is written after its run has returned. In a burst, that work falls on its own side's next run.
  constexpr int burst = 10;
  SideDaemon without(stage, "without");
  SideDaemon with(stage, "with");
  write_file(find_places(without.environment()).state + "/ledger.db", "no database");
  if (has_ledger(without.client()) || !has_ledger(with.client()))
    throw std::runtime_error("the daemon's ledger is not as it was set up");
  const auto burst_on = [](SideDaemon& daemon) {
    return [&daemon, request = daemon.request({"true"})] {
      for (int run = 0; run < burst; ++run) run_through(daemon.client(), request);
    };
  };
  const Comparison bursts = compare(60, burst_on(without), burst_on(with));
  const double added = (bursts.confined - bursts.bare) / burst;
  return {"a run, without and with",
          quantity(bursts.bare / burst, 2, "ms"),
          quantity(bursts.confined / burst, 2, "ms"),
          quantity(added, 3, "ms"),
          "under 0.2 ms",
          standing_of(added < 0.2)};
}

Figure cost_of_an_entry(const Stage& stage) {
  constexpr int entries = 5000;
  Store store(stage.home() + "/entries.db", "bench");
  // A mean, because the few writes that include a checkpoint count too.
  const double total = milliseconds_of([&] {
    for (int run = 0; run < entries; ++run)
      store.append({{0, wall_time_now(), EntryType::run, "app", "r" + std::to_string(run), "clean",
                     details_of_a_run}});
  });
  return {"an entry, on its thread", "", "", quantity(total / entries, 3, "ms")};
}

Figure time_to_list(const Stage& stage, const std::string& what, const std::string& filter) {
  const Words command = stage.sbxctl(split("log " + filter, ' '));
  std::vector<double> samples(11);
  for (double& sample : samples) sample = milliseconds_of([&] { stage.run(command); });
  const double typical = median(samples);
  return {what, "", "", quantity(typical, 1, "ms"), "100 ms", standing_of(typical <= 100)};
}

}  // namespace

std::vector<Figure> ledger_cost(const Stage& stage) {
  return {cost_to_a_run(stage), cost_of_an_entry(stage)};
}

std::vector<Figure> ledger_search(const Stage& stage) {
  stage.run(stage.sbxctl({"shutdown", "--force"}));
  fill_ledger(stage.environment(), Store::max_entries);
  std::vector<Figure> figures;
  for (const char* filter :
       {"--limit 50", "--run r500001", "--session s3", "--session absent", "--verdict denied",
        "--verdict unknown", "--type question", "--since 10m", "--until 10d", "--session s3 --type run"}) {
    figures.push_back(time_to_list(stage, filter, filter));
  }
  figures.push_back(time_to_list(stage, "session, verdict and a day",
                                 "--session s3 --verdict denied --since 6d --until 5d"));
  return figures;
}

std::vector<Figure> ledger_growth(const Stage& stage) {
  return growth(stage, "entries", Store::max_entries / 10, [](SideDaemon& daemon, int entries) {
    {
      const Store created(find_places(daemon.environment()).state + "/ledger.db", "bench");
    }
    fill_ledger(daemon.environment(), entries);
    if (!has_ledger(daemon.client())) throw std::runtime_error("the daemon does not use the filled ledger");
    return Probe{};
  });
}

}  // namespace sbx::bench
