#include <csignal>

#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

/// Two children that print their ids. One leaves the process session, and a stubborn other ignores SIGTERM.
std::string tree(bool stubborn) {
  return std::string("setsid sh -c 'echo $$; exec sleep 600' &\n") + "sh -c '" +
         (stubborn ? "trap \"\" TERM; " : "") + "echo $$; exec sleep 600' &\nwait";
}

struct Tree {
  explicit Tree(Child& command)
      : one(std::stoi(command.read_line())), other(std::stoi(command.read_line())) {}
  [[nodiscard]] bool is_gone() const { return !is_alive(one) && !is_alive(other); }
  pid_t one;
  pid_t other;
};

TEST_CASE("the exit status and the outcome say how the command ended", "[promise-3][promise-4]") {
  const auto [words, status, outcome] = GENERATE(table<Words, int, std::string>({
      {Words{"true"}, 0, "exited"},
      {Words{"-c", "exit 42"}, 42, "exited"},
      {Words{"-c", "exit 124"}, 124, "exited"},
      {Words{"-c", "exit 137"}, 137, "exited"},
      {Words{"-c", "kill -KILL $$"}, 137, "signalled"},
      {Words{"-c", "no-such-program"}, 127, "exited"},
      {Words{"--", "no-such-program"}, 127, "failed-to-start"},
      {Words{"--", "./plain"}, 126, "failed-to-start"},
      {Words{"--timeout", "0.1", "sleep", "600"}, 124, "timed-out"},
      {Words{"--backend", "none-such", "true"}, 125, "failed-to-start"},
      {Words{"--profile", "none-such", "true"}, 125, "failed-to-start"},
      {Words{"--timeout", "soon", "true"}, 125, "failed-to-start"},
  }));
  Sandbox box;
  box.prepare("touch plain");
  CAPTURE(words);
  const Finished ran = box.start_run_words(words).finish();
  CHECK(ran.status == status);
  CHECK(ran.result["exitCode"].integer() == status);
  CHECK(ran.outcome() == outcome);
}

TEST_CASE("a time-out ends the whole tree before the run returns, also what ignores SIGTERM", "[promise-6]") {
  Sandbox box;
  // On a loaded machine the time may run out at any point, so the processes cannot say their ids.
  const Finished ran = box.run("trap '' TERM; setsid sleep 600 & sleep 600", {"--timeout", "0.5"});
  CHECK(ran.status == 124);
  CHECK_THAT(ran.err, mentions("time-out"));
  const pid_t daemon = box.daemon();
  for (const pid_t warden : living_children(daemon)) {
    // A spare warden has forked already, and its child has executed nothing.
    for (const pid_t child : living_children(warden))
      CHECK(box.bare("cat /proc/" + std::to_string(child) + "/comm").out == "sbx-warden\n");
  }
  CHECK(living_children(::getpid()) == std::vector{daemon});
}

TEST_CASE("a cancellation ends the whole tree before it is answered", "[promise-6]") {
  Sandbox box;
  Child command = box.start_run(tree(true), {"--session", "s"});
  const Tree processes(command);
  const Json run = box.ctl({"session", "show", "s", "--json"}).json()["runs"][0]["run"];
  CHECK(box.connect().fault_of("run.cancel", R"({"run":)" + run.dump() + "}") == "none");
  CHECK(processes.is_gone());
  CHECK(command.finish().outcome() == "cancelled");
}

TEST_CASE("the client's death ends the whole tree", "[promise-6]") {
  Sandbox box;
  Child command = box.start_run(tree(false));
  const Tree processes(command);
  command.signal(SIGKILL);
  CHECK(eventually([&] { return processes.is_gone(); }));
}

TEST_CASE("a run whose warden dies is lost, and its processes are ended", "[promise-4][promise-6]") {
  Sandbox box;
  Child command = box.start_run("echo $PPID; " + tree(true));
  const pid_t warden = std::stoi(command.read_line());
  const Tree processes(command);
  REQUIRE(parent_of(warden) == box.daemon());
  ::kill(warden, SIGKILL);
  const Finished ran = command.finish();
  CHECK(ran.status == 125);
  CHECK(ran.outcome() == "lost");
  CHECK(ran.verdict() == "unknown");
  CHECK(eventually([&] { return processes.is_gone(); }));
  CHECK(box.run("true").status == 0);
}

TEST_CASE("a run whose daemon dies is lost, and the next run starts a new daemon", "[promise-4][promise-6]") {
  Sandbox box;
  Child command = box.start_run("echo $TMPDIR; " + tree(false));
  const std::string temporary = command.read_line();
  const Tree processes(command);
  const pid_t daemon = box.daemon();
  ::kill(daemon, SIGKILL);
  const Finished ran = command.finish();
  CHECK(ran.status == 125);
  CHECK(ran.outcome() == "lost");
  CHECK(ran.verdict() == "unknown");
  CHECK(eventually([&] { return processes.is_gone(); }));
  CHECK(box.run("true").status == 0);
  CHECK(box.daemon() != daemon);
  CHECK_FALSE(exists(temporary));
}

TEST_CASE("what a run leaves stays confined as a job until its session closes", "[promise-2][promise-6]") {
  Sandbox box;
  box.prepare("mkfifo go said");
  const Finished ran =
      box.run("(read < go; " + act("open(OUTSIDE + '/new', 'w')") + " > said; exec sleep 600) & echo $!",
              {"--session", "s"});
  const pid_t job = std::stoi(ran.out);
  CHECK(ran.result["leftRunning"].integer() == 1);
  CHECK_THAT(ran.err, mentions("sbxctl session close s"));
  CHECK(box.bare("echo > go; cat said").out == "EACCES\n");
  CHECK(box.ctl({"session", "show", "s", "--json"}).json()["runs"][0]["state"].text() == "job");
  CHECK(is_alive(job));
  CHECK(box.ctl({"session", "close", "s"}).status == 0);
  CHECK_FALSE(is_alive(job));
}

TEST_CASE("sbxctl forwards signals to the command", "[promise-3]") {
  const int number = GENERATE(SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2);
  Sandbox box;
  Child command = box.start_run("exec " + act("wanted = {" + std::to_string(number) + R"(}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted); print('ready'); print(int(signal.sigwait(wanted))); sys.exit(7))"));
  REQUIRE(command.read_line() == "ready");
  command.signal(number);
  CHECK(command.read_line() == std::to_string(number));
  CHECK(command.finish().status == 7);
}

TEST_CASE("a command starts with no signal ignored or blocked", "[promise-3]") {
  Sandbox box;
  check_as_bare(box, "trap -p; grep SigBlk /proc/self/status", "SigBlk:\t0000000000000000\n");
}

}  // namespace
}  // namespace sbx::test
