// What the ledger adds to a run, and how fast a full one is searched.

#include <fcntl.h>

#include <filesystem>

#include "client/remote_run.hpp"
#include "daemon/ledger/store.hpp"
#include "platform/posix/files.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "tests/bench/benchmark.hpp"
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

std::string home_of(const Stage& stage) { return parent_path(stage.workspace()); }

/// A daemon with runtime and state directories of its own.
Client start_daemon(const Stage& stage, const std::string& name, bool with_ledger) {
  const std::string root = child_path(parent_path(home_of(stage)), name);
  std::filesystem::create_directory(root);
  Environment environment = stage.environment();
  environment["SBX_RUNTIME_DIR"] = root + "/run";
  environment["XDG_STATE_HOME"] = root + "/state";
  make_private_directory(root + "/state/sbx");
  if (!with_ledger)
    write_all(open_file(root + "/state/sbx/ledger.db", O_WRONLY | O_CREAT, 0600).get(), "no database");
  Client client = Client::connect(Socket::admin, environment, parent_path(stage.sbxctl({}).front()));
  const json::object status = client.call("daemon.status");
  if (Fields(status).text("ledgerProblem").empty() != with_ledger)
    throw std::runtime_error("the daemon's ledger is not as it was set up");
  return client;
}

void run_true(const Stage& stage, Client& client, int times) {
  RunRequest request;
  request.session.directory = stage.workspace();
  request.session.environment = stage.environment();
  request.command = Words{"true"};
  for (; times > 0; --times) {
    RemoteRun run(client, request);
    RunEvent event = run.next();
    while (!std::holds_alternative<RunResult>(event)) event = run.next();
    if (std::get<RunResult>(event).exit_code != 0) throw std::runtime_error("this failed: true");
  }
}

Figure cost_to_a_run(const Stage& stage) {
  // An entry is written after its run has returned. In a burst, that work falls on its own side's next run.
  constexpr int burst = 10;
  Client without = start_daemon(stage, "without", false);
  Client with = start_daemon(stage, "with", true);
  const Comparison bursts =
      compare(60, [&] { run_true(stage, without, burst); }, [&] { run_true(stage, with, burst); });
  for (Client* client : {&without, &with}) client->call("daemon.shutdown", {{"force", true}});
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
  Store store(home_of(stage) + "/entries.db", "bench");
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
  {
    sqlite::Database database(home_of(stage) + "/.local/state/sbx/ledger.db");
    database.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; DELETE FROM entries");
    database.prepare(fill)
        .with({Store::max_entries, wall_time_now(), details_of_a_refusal, details_of_a_run})
        .run();
  }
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

}  // namespace sbx::bench
