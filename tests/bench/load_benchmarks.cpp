// That a run costs the same however much else the daemon serves, and however long it has served.

#include <future>
#include <thread>

#include "tests/bench/cost.hpp"
#include "tests/bench/growth.hpp"
#include "tests/bench/timing.hpp"
#include "tests/bench/trapping_threads.hpp"

namespace sbx::bench {
namespace {

constexpr int usual_runs = 50;

/// From the first start to the last exit, for each run. All are alive at one moment.
Figure burst(const Stage& stage) {
  const auto at_once = [&](int count) {
    return [&stage, count] {
      WaitingRuns runs(stage, stage.environment(), {});
      runs.add(count);
      runs.finish();
    };
  };
  const auto [few, many] = compare(3, at_once(usual_runs), at_once(10 * usual_runs));
  return flatness("  all started at once, each", few / usual_runs, many / (10 * usual_runs), "ms");
}

/// Every tenth run prints, changes a file and is refused a write, so that each of the daemon's records is
/// fed.
void serve(const SideDaemon& daemon, int runs) {
  const auto half = [&](const std::string& file) {
    const RunRequest plain = daemon.request({"true"});
    const RunRequest eventful =
        daemon.request({"sh", "-c", R"(echo text && echo $$ > "$0" && ! true > ~/refused-$$)", file});
    Client client = daemon.connect();
    for (int run = 0; run < runs / 2; ++run) run_through(client, run % 10 == 0 ? eventful : plain);
  };
  auto other = std::async(std::launch::async, half, "one");
  half("two");
  other.get();
}

struct Held {
  double megabytes;
  int descriptors;
};

Held held_after(SideDaemon& daemon, int runs) {
  serve(daemon, runs);
  std::this_thread::sleep_for(std::chrono::seconds(2));
  return {megabytes(daemon.process(), "VmRSS"), open_descriptors(daemon.process())};
}

}  // namespace

std::vector<Figure> sessions_growth(const Stage& stage) {
  return growth(stage, "sessions", 20, [](SideDaemon& daemon, int sessions) {
    RunRequest request = daemon.request({"true"});
    for (int session = 0; session < sessions; ++session) {
      request.session.name = "other-" + std::to_string(session);
      daemon.client().call("session.open", to_json(request.session));
      run_through(daemon.client(), request);
    }
    return Probe{};
  });
}

std::vector<Figure> runs_growth(const Stage& stage) {
  const Figure started_at_once = burst(stage);
  std::vector<Figure> figures = growth(stage, "other runs", usual_runs, [](SideDaemon& daemon, int runs) {
    RunRequest request = daemon.request({"sh", "-c", "echo; exec cat"});
    request.has_input = true;
    for (int run = 0; run < runs; ++run) {
      if (!std::holds_alternative<Output>(RemoteRun(daemon.client(), request).next()))
        throw std::runtime_error("only " + std::to_string(run) + " runs could be held");
    }
    return Probe{};
  });
  figures.push_back(started_at_once);
  return figures;
}

std::vector<Figure> threads_growth(const Stage& stage) {
  return growth(stage, "threads", 8, [&](SideDaemon& /*daemon*/, int threads) {
    return Probe{.command = {stage.own_program(), threads_option, std::to_string(threads)}, .rounds = 20};
  });
}

std::vector<Figure> endurance(const Stage& stage, int runs) {
  SideDaemon daemon(stage, "enduring");
  daemon.client();
  // The first fifth fills what is bounded, such as the ledger's page cache.
  const int step = runs / 5;
  const Held first = held_after(daemon, step);
  std::vector<Figure> figures;
  Held last = first;
  for (int served = step;; served += step) {
    figures.push_back({"after " + std::to_string(served) + " runs", "", quantity(last.megabytes, 2, "MB"),
                       quantity(last.descriptors, 0, "descriptors")});
    if (served >= runs) break;
    last = held_after(daemon, step);
  }
  const double grown = last.megabytes - first.megabytes;
  const int opened = last.descriptors - first.descriptors;
  figures.push_back(
      {"growth since the first", "", "", quantity(grown, 2, "MB"), "under 1 MB", standing_of(grown < 1)});
  figures.push_back({"", "", "", quantity(opened, 0, "descriptors"), "none", standing_of(opened <= 0)});
  figures.push_back({"idle afterwards", "", "", quantity(last.megabytes, 1, "MB"), "under 20 MB",
                     standing_of(last.megabytes < 20)});
  return figures;
}

}  // namespace sbx::bench
