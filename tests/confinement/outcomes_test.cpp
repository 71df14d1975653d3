#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>

#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

/// Leaves a child that has left the process session and ignores SIGTERM, and says "ready". Both hold a lock.
/// Process ids would not do, since a run may have its own.
std::string tree() {
  return "exec " + act(R"(import time
fcntl.flock(os.open('lock', O_RDWR | O_CREAT), fcntl.LOCK_EX)
settled, say = os.pipe()
if os.fork() == 0:
    os.setsid(); signal.signal(signal.SIGTERM, signal.SIG_IGN); os.close(say); time.sleep(600)
os.close(say); os.read(settled, 1); print('ready'); time.sleep(600))");
}

bool tree_is_gone(const Sandbox& box) {
  return ::flock(open_file(box.workspace + "/lock", O_RDONLY).get(), LOCK_EX | LOCK_NB) == 0;
}

Child start_tree(Sandbox& box, const Words& options = {}) {
  Child command = box.start_run(tree(), options);
  REQUIRE(command.read_line() == "ready");
  REQUIRE_FALSE(tree_is_gone(box));
  return command;
}

void check_lost(const Finished& ran) {
  CHECK(ran.status == 125);
  CHECK(ran.outcome() == "lost");
  CHECK(ran.verdict() == "unknown");
}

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
  check_as_bare(box, "trap -p; " + act("print(signal.pthread_sigmask(signal.SIG_BLOCK, []))"), "set()\nok\n");
}

TEST_CASE("a time-out ends the whole tree before the run returns, also what ignores SIGTERM", "[promise-6]") {
  Sandbox box;
  // On a loaded machine the time may run out at any point.
  box.prepare("touch lock");
  const Finished ran = box.run(tree(), {"--timeout", "0.5"});
  CHECK(ran.status == 124);
  CHECK_THAT(ran.err, mentions("time-out"));
  CHECK(tree_is_gone(box));
  CHECK(living_children(::getpid()) == std::vector{box.daemon()});
}

TEST_CASE("a cancellation ends the whole tree before it is answered", "[promise-6]") {
  Sandbox box;
  Child command = start_tree(box, {"--session", "s"});
  const Json run = box.ctl({"session", "show", "s", "--json"}).json()["runs"][0]["run"];
  CHECK(box.connect().fault_of("run.cancel", R"({"run":)" + run.dump() + "}") == "none");
  CHECK(tree_is_gone(box));
  CHECK(command.finish().outcome() == "cancelled");
}

TEST_CASE("the client's death ends the whole tree", "[promise-6]") {
  Sandbox box;
  const Child command = start_tree(box);
  command.signal(SIGKILL);
  CHECK(eventually([&] { return tree_is_gone(box); }));
}

TEST_CASE("a run whose supervisor dies is lost, and its processes are ended", "[promise-4][promise-6]") {
  Sandbox box;
  Child command = start_tree(box);
  // The others are spares.
  for (const pid_t supervisor : living_children(box.daemon())) ::kill(supervisor, SIGKILL);
  check_lost(command.finish());
  CHECK(eventually([&] { return tree_is_gone(box); }));
  CHECK(box.run("true", {"--session", "next"}).status == 0);
}

TEST_CASE("a run whose daemon dies is lost, and the next run starts a new daemon", "[promise-4][promise-6]") {
  Sandbox box;
  Child command = box.start_run("echo $TMPDIR; " + tree());
  const std::string temporary = command.read_line();
  REQUIRE(command.read_line() == "ready");
  const pid_t daemon = box.daemon();
  ::kill(daemon, SIGKILL);
  check_lost(command.finish());
  CHECK(eventually([&] { return tree_is_gone(box); }));
  CHECK(box.run("true").status == 0);
  CHECK(box.daemon() != daemon);
  CHECK_FALSE(exists(temporary));
}

TEST_CASE("what a run leaves stays confined as a job until its session closes", "[promise-2][promise-6]") {
  Sandbox box;
  box.prepare("mkfifo go said");
  const Finished ran = box.run(act(R"(import time
fcntl.flock(os.open('lock', O_RDWR | O_CREAT), fcntl.LOCK_EX)
if os.fork() == 0:
    open('go').read()
    with open('said', 'w') as said:
        try: open(OUTSIDE + '/new', 'w')
        except OSError: said.write('refused')
    time.sleep(600))"),
                               {"--session", "s"});
  CHECK(ran.result["leftRunning"].integer() == 1);
  CHECK_THAT(ran.err, mentions("sbxctl session close s"));
  CHECK(box.bare("echo > go; cat said").out == "refused");
  CHECK(box.ctl({"session", "show", "s", "--json"}).json()["runs"][0]["state"].text() == "job");
  CHECK_FALSE(tree_is_gone(box));
  CHECK(box.ctl({"session", "close", "s"}).status == 0);
  CHECK(tree_is_gone(box));
}

}  // namespace
}  // namespace sbx::test
