// The same work bare, in sbx and in other sandboxes.

#include <algorithm>
#include <iostream>

#include "platform/posix/process.hpp"
#include "policy/text.hpp"
#include "tests/bench/peers.hpp"
#include "tests/bench/race_report.hpp"

namespace sbx::bench {
namespace {

void furnish(const Stage& stage) {
  // The stage's session has seen neither the repository nor the credentials.
  stage.run(stage.sbxctl({"shutdown", "--force"}));
  plant_credentials(stage);
  plant_tree(stage);
}

Runner under_own_policy(const Stage& stage, const Work& work) {
  const std::string policy = stage.home() + "/policy.json";
  write_file(policy, work.policy);
  const Printed opened =
      run_to_end(stage.sbxctl({"session", "open", work.name, "--policy", policy}), stage.environment());
  if (!opened.succeeded) throw std::runtime_error("the session was refused: " + printable(trim(opened.text)));
  return prefixed(stage.environment(), stage.sbxctl({"run", "--session", work.name, "--"}));
}

Race race_with(const Stage& stage, const Work& work, const std::vector<Contender>& peers, double seconds) {
  if (!work.policy.empty())
    return run_race(stage, work, {admit(stage, "sbx", [&] { return under_own_policy(stage, work); })},
                    seconds);
  std::vector sandboxes{
      admit(stage, "sbx", [&] { return prefixed(stage.environment(), stage.confined({})); })};
  std::ranges::copy(peers, std::back_inserter(sandboxes));
  Race race = run_race(stage, work, sandboxes, seconds);
  if (const Lane& ours = race.lanes.front(); !ours.milliseconds)
    throw std::runtime_error("sbx: " + ours.absence);
  return race;
}

void add_figures(std::vector<Figure>& figures, const Race& race) {
  std::string title = race.work->title;
  std::erase(title, '`');
  figures.push_back({title, in_milliseconds(race.bare), "", std::to_string(race.rounds) + " rounds"});
  for (const Lane& lane : race.lanes) {
    Figure figure{"  " + lane.name, "", "", "not measured: " + lane.absence};
    if (const auto time = lane.milliseconds) {
      figure.confined = in_milliseconds(*time);
      figure.result = race.work->goal == Goal::fastest ? "bare + " + in_milliseconds(*time - race.bare)
                                                       : race.score(lane, "x");
    }
    if (&lane == &race.lanes.front() && lane.milliseconds) {
      figure.target = race.target("x");
      figure.standing = race.standing();
    }
    figures.push_back(figure);
  }
}

}  // namespace

std::vector<Figure> one_work(const Stage& stage, const Work& work, Field field) {
  furnish(stage);
  std::vector<Figure> figures;
  add_figures(figures, field == Field::with_peers
                           ? race_with(stage, work, admit_peers(stage), work.seconds)
                           : race_with(stage, work, {}, std::max(5, work.seconds / 3)));
  return figures;
}

std::vector<Figure> beside_peers(const Stage& stage) {
  std::cerr << "peers: making the repository\n";
  furnish(stage);
  const std::vector<Contender> peers = admit_peers(stage);
  std::vector<Race> races;
  std::vector<Figure> figures;
  for (const Work& work : works()) {
    std::cerr << "peers: " << work.name << ", " << races.size() + 1 << " of " << works().size() << '\n';
    races.push_back(race_with(stage, work, peers, work.seconds));
    add_figures(figures, races.back());
  }
  if (const std::string folder = variable(current_environment(), "SBX_BENCH_RESULTS"); !folder.empty()) {
    write_file(folder + "/peers.md", race_table(races, peer_versions(stage)));
    write_file(folder + "/peers.svg", race_chart(races));
  }
  return figures;
}

}  // namespace sbx::bench
