// Each of sbx's processes is killed at each stage of a run.

#include <csignal>
#include <filesystem>

#include "tests/system/fault_scene.hpp"

namespace sbx::test {
namespace {

enum class Victim : std::uint8_t { daemon, warden, client, approver };

/// How the test learns that the run has reached its stage.
enum class Cue : std::uint8_t {
  guard_consulted,
  question,
  listed,
  first_line,
  interrupted,
  job_line,
  returned
};

struct Moment {
  std::string name;
  Cue cue;
  std::string text;  ///< What the command does at that stage.
  /// The outcome that the ledger has last, after the death of each victim in turn.
  std::array<std::string, 4> outcomes;
};

/// It keeps trying what it may not, also once nobody watches it.
std::string until_go() { return "until [ -e go ]; do " + FaultScene::trespass() + "sleep 0.02; done; "; }

Moment moment_named(const std::string& name) {
  const std::array<std::string, 4> usual{"lost", "lost", "cancelled", "exited"};
  const std::vector<Moment> moments{
      {"guarded", Cue::guard_consulted, "", {"lost", "refused", "cancelled", "exited"}},
      {"asked about", Cue::question, "id; ", {"lost", "refused", "cancelled", "refused"}},
      {"starting", Cue::listed, until_go(), usual},
      {"running", Cue::first_line, "echo ready; " + until_go(), usual},
      {"streaming", Cue::first_line, "yes ready | head -c 3000000; " + until_go(), usual},
      {"held", Cue::question, "echo > $OUTSIDE/asked; ", usual},
      {"asked after failing",
       Cue::question,
       "cat ~/.ssh/id || trap 'end; exit 1' EXIT; ",
       {"lost", "exited", "cancelled", "exited"}},
      {"ending",
       Cue::interrupted,
       "trap 'echo ending' TERM; echo ready; " + until_go(),
       {"lost", "cancelled", "cancelled", "cancelled"}},
      {"in the background", Cue::job_line, "echo ready; " + until_go(), {"lost", "lost", "exited", "exited"}},
      {"left running",
       Cue::returned,
       "trap - EXIT; (" + until_go() + "end) & ",
       {"lost", "exited", "exited", "exited"}}};
  return *std::ranges::find(moments, name, &Moment::name);
}

class Killing : public FaultScene {
 public:
  explicit Killing(Moment moment) : moment_(std::move(moment)) {
    write_file(box.home + "/.ssh/id", "secret");
    const std::string guard =
        moment_.cue != Cue::guard_consulted
            ? "[]"
            : advisor(box, "guard",
                      "touch ~/consulted; cd " + box.workspace + "; " + until_let_go() + "echo allow");
    settle_in(commands_policy(R"("ask": ["id"], "guardTimeout": 600, "guard": )" + guard));
    approver_.emplace(box);
    daemon_ = box.daemon();
  }

  void reach_the_moment() {
    if (moment_.cue == Cue::listed) stop_the_spare();
    // What has left the process session is the hardest to find.
    const std::string text =
        "setsid sleep 600 & stray=$!; end() { kill -KILL $stray; wait $stray; }; trap end EXIT; " +
        trespass() + moment_.text + "true";
    if (moment_.cue == Cue::job_line) {
      run_ = start_job(box, text, session + Words{"--result", result_file()});
      await_line(box, run_, "ready");
    } else {
      client_.emplace(box.start_run(text, session));
      await_cue();
    }
    if (!client_) client_.emplace(box.start_ctl({"logs", run_, "--follow"}));
    // Reading the ledger waits until the run's start is stored.
    ledger(box);
    if (moment_.cue != Cue::interrupted) return;
    // Last, because the warden then waits only two seconds.
    canceller_.emplace(box.start_ctl({"kill", run_}));
    REQUIRE(client_->read_line() == "ending");
  }

  void kill(Victim victim) {
    if (victim == Victim::daemon) kill_daemon(daemon_);
    if (victim == Victim::warden) signal_wardens(SIGKILL);
    if (victim == Victim::client) client_->signal(SIGKILL);
    if (victim == Victim::approver) approver_->process.signal(SIGKILL);
    if (stopped_ != 0) ::kill(stopped_, SIGCONT);
  }

  /// What has survived may come to its own end. The rest must be ended without any help.
  void check_ending(Victim victim) {
    const std::string& outcome = moment_.outcomes.at(static_cast<std::size_t>(victim));
    if (victim == Victim::approver || (victim == Victim::client && outcome == "exited")) let_go(box);
    if (outcome == "refused" || outcome == "exited") approver_.reset();
    const Finished ran = client_->finish();
    check_no_command_is_left();
    if (victim != Victim::client && moment_.cue < Cue::job_line) CHECK(ran.outcome() == outcome);
    if (victim != Victim::client && moment_.cue < Cue::job_line && outcome == "lost")
      CHECK(ran.status == 125);
    box.ctl({"wait", run_});
    CHECK(column(ledger(box, {"--run", run_, "--type", "run", "--limit", "1"}), "outcome") == Words{outcome});
    if (moment_.cue == Cue::job_line) CHECK(Json(read_file(result_file()))["outcome"].text() == outcome);
    CHECK_FALSE(exists(box.outside + "/asked"));
    CHECK_THAT(ran.out, !mentions("secret") && !mentions("uid="));
    approver_.reset();
    let_go(box);
  }

 private:
  [[nodiscard]] std::string result_file() const { return box.workspace + "/result.json"; }

  void signal_wardens(int signal) const {
    for (const pid_t warden : living_children(daemon_)) ::kill(warden, signal);
  }

  /// The next run then gets a warden that does not take up its order yet.
  void stop_the_spare() {
    box.run("true", session);
    REQUIRE(eventually([&] {
      const std::vector<pid_t> wardens = living_children(daemon_);
      stopped_ = wardens.size() == 1 && !living_children(wardens[0]).empty() ? wardens[0] : 0;
      return stopped_ != 0;
    }));
    ::kill(stopped_, SIGSTOP);
  }

  void await_cue() {
    const Cue cue = moment_.cue;
    if (cue == Cue::guard_consulted) REQUIRE(eventually([&] { return exists(box.home + "/consulted"); }));
    if (cue == Cue::question) approver_->question();
    // Enough that the client has borrowed the pipe, and the command waits for it to read on.
    for (int lines = moment_.name == "streaming" ? 60'000 : 1;
         (cue == Cue::first_line || cue == Cue::interrupted) && lines > 0; --lines)
      client_->read_line();
    if (cue == Cue::returned) client_->finish();
    if (cue == Cue::returned) client_.reset();
    REQUIRE(eventually([&] { return listed_runs(box).size() == 1; }));
    run_ = listed_runs(box).at(0)["run"].text();
  }

  Moment moment_;
  std::optional<Approver> approver_;
  std::optional<Child> client_;
  std::optional<Child> canceller_;
  std::string run_;
  pid_t daemon_ = 0;
  pid_t stopped_ = 0;
};

void kill_at_each_stage(Victim victim) {
  const std::string stage = GENERATE("guarded", "asked about", "starting", "running", "streaming", "held",
                                     "asked after failing", "ending", "in the background", "left running");
  CAPTURE(stage);
  Killing scene(moment_named(stage));
  scene.reach_the_moment();
  scene.kill(victim);
  scene.check_ending(victim);
  scene.check_recovery();
}

TEST_CASE("the daemon is killed at each stage of a run", "[faults][promise-1][promise-6]") {
  kill_at_each_stage(Victim::daemon);
}

TEST_CASE("the warden is killed at each stage of a run", "[faults][promise-1][promise-6]") {
  kill_at_each_stage(Victim::warden);
}

TEST_CASE("the client is killed at each stage of a run", "[faults][promise-1][promise-6]") {
  kill_at_each_stage(Victim::client);
}

TEST_CASE("the approver is killed at each stage of a run", "[faults][promise-5][promise-6]") {
  kill_at_each_stage(Victim::approver);
}

TEST_CASE_METHOD(FaultScene, "after a crash a result file is written through no link, and not twice",
                 "[faults][promise-2]") {
  box.prepare("mkdir kept swapped");
  const std::string ended = start_job(box, "exit 3", {"--result", "ended.json"});
  REQUIRE(box.ctl({"wait", ended}).status == 3);
  const std::string lost = start_job(box, "exec sleep 600", {"--result", "kept/result"});
  await_line(box,
             start_job(box, "rmdir swapped; ln -s $OUTSIDE swapped; echo done; exec sleep 600",
                       {"--result", "swapped/result"}),
             "done");
  kill_daemon(box);
  CHECK(box.ctl({"wait", lost}).status == 125);
  CHECK(Json(read_file(box.workspace + "/kept/result"))["run"].text() == lost);
  CHECK(box.bare("stat -c %a kept/result").out == "644\n");
  CHECK(Json(read_file(box.workspace + "/ended.json"))["exitCode"].integer() == 3);
  CHECK(std::filesystem::is_empty(box.outside));
}

}  // namespace
}  // namespace sbx::test
