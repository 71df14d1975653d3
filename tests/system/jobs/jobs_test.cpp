#include "tests/support/jobs.hpp"

#include <csignal>

namespace sbx::test {
namespace {

constexpr const char* sleeper = "echo $$; exec sleep 600";

pid_t printed_process(Sandbox& box, const std::string& run) {
  return std::stoi(await_line(box, run, "^[0-9]+$"));
}

TEST_CASE("a job outlives its client, and its result is there when wait returns", "[promise-4]") {
  Sandbox box;
  const std::string run = start_job(box, until_let_go() + "exit 7", {"--result", "result.json"});
  const std::string file = box.workspace + "/result.json";
  CHECK(column(listed_runs(box), "state") == Words{"job"});
  CHECK((!exists(file) || read_file(file).empty()));
  let_go(box);
  CHECK(box.ctl({"wait", run}).status == 7);
  const Json result(read_file(file));
  CHECK(result["run"].text() == run);
  CHECK(result["exitCode"].integer() == 7);
  CHECK(result["verdict"].text() == "clean");
  CHECK(box.ctl({"wait", run, "--json"}).json().dump() == result.dump());
}

TEST_CASE("a job that the rules deny is refused at once", "[promise-2]") {
  Sandbox box;
  const Words policy = box.policy(R"({"commands": {"deny": ["touch *"]}})");
  const Finished refused = box.run("touch made", policy + Words{"--background"});
  CHECK(refused.status == 126);
  CHECK(refused.out.empty());
  CHECK(refused.verdict() == "denied");
  CHECK_FALSE(exists(box.workspace + "/made"));
  CHECK(box.ctl({"wait", start_job(box, "echo > made", policy)}).status == 0);
  CHECK(exists(box.workspace + "/made"));
}

TEST_CASE("ps lists what runs, by session, and with --all what has ended") {
  Sandbox box;
  CHECK(box.ctl({"ps"}).out == "Nothing is running.\n");
  const std::string ended = start_job(box, "exit 3", {"--session", "one"});
  box.ctl({"wait", ended});
  const std::string first = start_job(box, "sleep 600", {"--session", "one"});
  const std::string second = start_job(box, "sleep 601", {"--session", "two", "--tty"});
  CHECK(column(listed_runs(box), "run") == Words{first, second});
  CHECK(column(listed_runs(box, {"--session", "two"}), "command") == Words{"sleep 601"});
  CHECK(column(listed_runs(box, {"--all"}), "run") == Words{ended, first, second});
  CHECK_THAT(box.ctl({"ps", "--all"}).out, mentions("exited 3") && mentions("job, tty"));
}

TEST_CASE("logs gives both streams in order, from an offset, and follows") {
  Sandbox box;
  const std::string run =
      start_job(box, R"(echo one; echo two >&2; )" + until_let_go() + R"(printf '\377\n')");
  await_line(box, run, "two");
  CHECK(box.ctl({"logs", run}).out == "one\ntwo\n");
  CHECK(box.ctl({"logs", run, "--offset", "4"}).out == "two\n");
  CHECK(box.ctl({"logs", run, "--offset", "400"}).out.empty());
  CHECK(administer(box, {"logs", run})["next"].integer() == 8);
  Child follower = box.start_ctl({"logs", run, "--follow", "--offset", "4"});
  CHECK(follower.read_line() == "two");
  let_go(box);
  const Finished followed = follower.finish();
  CHECK(followed.status == 0);
  CHECK(followed.out == "\xff\n");
}

TEST_CASE("a job keeps its last 4 MiB, and a mark says what was dropped") {
  Sandbox box;
  box.prepare("seq 800000 > numbers");
  const std::string all = read_file(box.workspace + "/numbers");
  const std::size_t dropped = all.size() - (std::size_t{4} << 20U);
  const std::string run = start_job(box, "cat numbers");
  REQUIRE(box.ctl({"wait", run}).status == 0);
  const std::string log = box.ctl({"logs", run}).out;
  const std::size_t start = log.find('\n') + 1;
  CHECK_THAT(log.substr(0, start), mentions("[sbx] ") && mentions("bytes of output dropped here"));
  const bool is_the_tail = log.substr(start) == all.substr(dropped);
  CHECK(is_the_tail);
  const bool has_no_mark =
      box.ctl({"logs", run, "--offset", std::to_string(dropped)}).out == all.substr(dropped);
  CHECK(has_no_mark);
}

TEST_CASE("wait --until finds a line or a prompt, and says when none can come") {
  Sandbox box;
  const std::string run =
      start_job(box, R"(printf 'on \e[1mport\e[0m 80\nName: '; )" + until_let_go() + "echo on port 81");
  CHECK(box.ctl({"wait", run, "--until", "port [0-9]+$"}).out == "on port 80\n");
  const Json prompt = administer(box, {"wait", run, "--until", "^Name:"});
  Child later = box.start_ctl({"wait", run, "--until", "port.*1$", "--offset", prompt["next"].dump()});
  Child never = box.start_ctl({"wait", run, "--until", "absent"});
  let_go(box);
  CHECK(later.finish().out == "on port 81\n");
  const Finished unmatched = never.finish();
  CHECK(unmatched.status == 1);
  CHECK_THAT(unmatched.err, mentions("never matched"));
}

TEST_CASE("wait gives up after its time-out, and the job goes on") {
  Sandbox box;
  const std::string run = start_job(box, until_let_go() + "echo done");
  CHECK(box.ctl({"wait", run, "--timeout", "0.05"}).status == 124);
  CHECK(box.ctl({"wait", run, "--timeout", "0.05", "--until", "done"}).status == 124);
  let_go(box);
  CHECK(box.ctl({"wait", run, "--timeout", "600"}).status == 0);
}

TEST_CASE("a job's own time-out ends it", "[promise-6]") {
  Sandbox box;
  CHECK(box.ctl({"wait", start_job(box, "sleep 600", {"--timeout", "0.1"}), "--json"})
            .json()["outcome"]
            .text() == "timed-out");
}

TEST_CASE("kill ends a job's whole tree before it returns", "[promise-6]") {
  Sandbox box;
  const std::string run = start_job(box, "setsid sleep 600 & echo $!; wait");
  const pid_t child = printed_process(box, run);
  CHECK(is_alive(child));
  CHECK(administer(box, {"kill", run})["wasRunning"].flag());
  CHECK_FALSE(is_alive(child));
  CHECK(box.ctl({"wait", run, "--json"}).json()["outcome"].text() == "cancelled");
  CHECK_FALSE(administer(box, {"kill", run})["wasRunning"].flag());
  CHECK(box.ctl({"kill", run, "--signal", "HUP"}).status == 1);
}

TEST_CASE("kill --signal only signals") {
  Sandbox box;
  const std::string run =
      start_job(box, "trap 'echo reloaded' HUP; echo ready; while :; do sleep 0.02; done");
  await_line(box, run, "ready");
  CHECK(box.ctl({"kill", run, "--signal", "HUP"}).status == 0);
  await_line(box, run, "reloaded");
  CHECK(box.ctl({"kill", run, "--signal", "9"}).status == 0);
  CHECK(box.ctl({"wait", run}).status == 128 + SIGKILL);
}

TEST_CASE("the job commands name bad input") {
  Sandbox box;
  const std::string run = start_job(box, "sleep 600", {"--session", "app"});
  const std::vector<std::pair<Words, std::string>> cases{
      {{"logs", "r999"}, "no run r999"},
      {{"wait", "what"}, "no run what"},
      {{"kill", "r999"}, "no run r999"},
      {{"attach", "r999"}, "no run r999"},
      {{"kill", run, "--session", "other"}, "of the session app"},
      {{"kill", run, "--signal", "SOON"}, "--signal takes"},
      {{"logs", run, "--offset", "x"}, "--offset takes"},
      {{"wait", run, "--until", "("}, "--until takes"},
      {{"attach", run, "--detach-key", "q"}, "--detach-key takes"},
      {{"attach", run}, "no terminal job"},
      {{"run", "--background", "--ask", "-c", "true"}, "excludes"}};
  for (const auto& [words, message] : cases) {
    CAPTURE(words);
    const Finished refused = box.ctl(words);
    CHECK(refused.status != 0);
    CHECK_THAT(refused.err, mentions(message));
  }
  CHECK(column(listed_runs(box), "run") == Words{run});
}

TEST_CASE("of ended jobs the latest are kept, and an expired one is named so") {
  Sandbox box;
  const std::string first = start_job(box, "echo kept");
  box.ctl({"wait", first});
  CHECK(box.ctl({"logs", first}).out == "kept\n");
  box.prepare("for n in $(seq 256); do sbxctl wait $(sbxctl run --background -- true); echo; done");
  CHECK_THAT(box.ctl({"logs", first}).err, mentions("has expired"));
}

TEST_CASE("what a run leaves running is a job with a log and an end", "[promise-6]") {
  Sandbox box;
  const Finished ran = box.run("echo early; (" + until_let_go() + "echo late) & exit 4");
  const std::string run = ran.result["run"].text();
  CHECK(ran.out == "early\n");
  CHECK(column(listed_runs(box), "state") == Words{"job"});
  let_go(box);
  CHECK(box.ctl({"wait", run}).status == 4);
  CHECK(box.ctl({"logs", run}).out == "late\n");
  CHECK(listed_runs(box).empty());
  CHECK(column(ledger(box, {"--type", "job"}), "run") == Words{run});
}

TEST_CASE("a job's refusal and its end are events", "[promise-4]") {
  Sandbox box;
  Wire events = box.connect();
  events.call("events.subscribe");
  box.run("true");
  const std::string run = start_job(box, "echo > $OUTSIDE/note; " + until_let_go() + "exit 5");
  const auto next = [&](const std::string& name) {
    for (;;) {
      if (Json event = events.await("event"); event["event"].text() == name) return event;
    }
  };
  CHECK(next("violation")["violation"]["target"].text() == box.outside + "/note");
  let_go(box);
  const Json ended = next("job-ended");
  CHECK(ended["run"].text() == run);
  CHECK(ended["exitCode"].integer() == 5);
  CHECK_THAT(box.ctl({"wait", run}).err, mentions("write " + box.outside + "/note"));
}

TEST_CASE("a job asks, and goes on after the answer", "[promise-5]") {
  const std::string choice = GENERATE("once", "deny");
  Sandbox box;
  Approver approver(box);
  const std::string run = start_job(box, "echo hi > $OUTSIDE/note");
  const Json question = approver.question();
  CHECK(question["run"].text() == run);
  CHECK(column(listed_runs(box), "state") == Words{"waiting"});
  CHECK(approver.answer(question, choice) == "answered");
  CHECK(box.ctl({"wait", run}).status == (choice == "once" ? 0 : 1));
  CHECK(exists(box.outside + "/note") == (choice == "once"));
}

TEST_CASE("a job ends with its session, and not with another", "[promise-6]") {
  Sandbox box;
  const Words terminal = GENERATE(Words{}, Words{"--tty"});
  const pid_t job = printed_process(box, start_job(box, sleeper, open_session(box, "app") + terminal));
  open_session(box, "other");
  administer(box, {"session", "close", "other"});
  CHECK(is_alive(job));
  administer(box, {"session", "close", "app"});
  CHECK_FALSE(is_alive(job));
}

TEST_CASE("a crash leaves no job running, and the ledger shows each as lost", "[promise-6]") {
  Sandbox box;
  const std::string plain = start_job(box, sleeper);
  const std::string terminal = start_job(box, "trap '' HUP; setsid sleep 600 & echo $!; wait", {"--tty"});
  const std::vector processes{printed_process(box, plain), printed_process(box, terminal)};
  kill_daemon(box);
  for (const pid_t process : processes) CHECK(eventually([&] { return !is_alive(process); }));
  box.daemon();
  for (const std::string& run : {plain, terminal})
    CHECK(column(ledger(box, {"--run", run, "--type", "run"}), "outcome") == Words{"lost"});
}

TEST_CASE("shutdown refuses while a job runs, and --when-idle waits for it", "[promise-6]") {
  Sandbox box;
  start_job(box, until_let_go() + "touch finished");
  const pid_t daemon = box.daemon();
  Child waiting = box.start_ctl({"shutdown", "--when-idle"});
  const Finished refused = box.ctl({"shutdown"});
  CHECK(refused.status != 0);
  CHECK_THAT(refused.err, mentions("--when-idle"));
  CHECK(box.run("true").status == 0);
  let_go(box);
  CHECK(waiting.finish().status == 0);
  CHECK(exists(box.workspace + "/finished"));
  CHECK(eventually([&] { return !is_alive(daemon); }));
}

TEST_CASE("ended jobs are kept within 64 MiB", "[stated-limits]") {
  Sandbox box;
  const auto job_of = [&](int kibibytes) {
    const std::string run = start_job(box, "head -c " + std::to_string(kibibytes) + "K /dev/zero");
    REQUIRE(box.ctl({"wait", run}).status == 0);
  };
  // Their commands count too, with less than 1 KiB each.
  for (int count = 0; count < 16; ++count) job_of(4095);
  const std::vector<Json> all = listed_runs(box, {"--all"});
  REQUIRE(all.size() == 16);
  job_of(16);
  CHECK(listed_runs(box, {"--all"}).at(0)["run"].text() == all.at(1)["run"].text());
}

}  // namespace
}  // namespace sbx::test
