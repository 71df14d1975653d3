#include <csignal>

#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/jobs.hpp"

namespace sbx::test {

namespace {

constexpr const char* marked_open = R"(
import ctypes, platform
libc = ctypes.CDLL(None, use_errno=True)
def marked(path, flags=0):
    name = ctypes.create_string_buffer(path.encode()); at = ctypes.addressof(name)
    words = (257 if platform.machine() == 'x86_64' else 56, -100, at, flags, 0o600, 0, at ^ 0x73627821)
    if libc.syscall(*map(ctypes.c_long, words)) < 0: raise OSError(ctypes.get_errno(), path)
)";

TEST_CASE("a program that sets the mark itself gains nothing", "[promise-2]") {
  Sandbox box;
  box.prepare(
      "mkdir ~/.ssh; echo a | tee ~/.ssh/id open hidden > $OUTSIDE/file; echo A_TOKEN=secret > ~/.bashrc");
  // With a hidden file in the workspace, the ruleset is wider than the policy.
  const Words policy =
      GENERATE(false, true) ? box.policy(R"({"filesystem": {"denyRead": ["hidden"]}})") : Words{};
  check_allowed(box, marked_open + std::string("marked('open')"), policy);
  Words attempts{"marked(HOME + '/.ssh/id')", "marked(OUTSIDE + '/file', os.O_WRONLY)",
                 "marked(OUTSIDE + '/file', os.O_TRUNC)", "marked(OUTSIDE + '/new', os.O_CREAT)",
                 "marked('/proc/%d/environ' % os.getppid())"};
  attempts.emplace_back(policy.empty() ? "marked(HOME + '/.bashrc')" : "marked('hidden')");
  for (const std::string& attempt : attempts) {
    CAPTURE(attempt);
    CHECK(box.run(act(marked_open + attempt), policy).out == "EACCES\n");
  }
}

TEST_CASE("a signal interrupts no trapped call, but still a real wait", "[promise-3]") {
  Sandbox box;
  check_allowed(box, R"(
import glob, signal, stat
for i in range(100): os.makedirs(f't/{i}/f')
signal.signal(signal.SIGALRM, lambda *_: 0); signal.setitimer(signal.ITIMER_REAL, .0002, .0002)
for _ in range(30):
    assert len(glob.glob('t/*/*')) == 100
    for i in range(30): os.mkdir('d'); os.rename('d', 'e'); os.chmod('e', 0o700); os.rmdir('e'); os.kill(os.getpid(), 0)
def stop(*_): raise KeyboardInterrupt
os.mkfifo('pipe')
for flags in os.O_RDONLY, os.O_WRONLY:
    try: signal.setitimer(signal.ITIMER_REAL, 0); signal.signal(signal.SIGALRM, stop); signal.setitimer(signal.ITIMER_REAL, .2); os.open('pipe', flags); assert False
    except KeyboardInterrupt: pass)");
}

TEST_CASE("a command that is handed a descriptor keeps its cores", "[promise-3]") {
  Sandbox box;
  check_allowed(box, R"(
cores = os.sched_getaffinity(0)
for wanted in cores, {min(cores)}, {max(cores)}:
    os.sched_setaffinity(0, wanted)
    for i in range(20): open(f'file{i}', 'w').close(); assert os.sched_getaffinity(0) == wanted)");
}

TEST_CASE("a denial of what a command could read unseen ends it, and a job is held to it", "[promise-1]") {
  Sandbox box;
  box.prepare("echo a > a");
  const std::string job =
      start_job(box, "until ! cat a > /dev/null; do sleep 0.05; done; echo refused; sleep 600");
  Child run = box.start_run("echo ready; read");
  REQUIRE(run.read_line() == "ready");
  CHECK(administer(box, {"deny", "read", "a"})["endedRuns"].size() == 1);
  CHECK(run.finish().status != 0);
  await_line(box, job, "^refused");
}

TEST_CASE("after a folder has moved, a denial of it ends a command, and a loss of writing does not",
          "[promise-1]") {
  Sandbox box;
  box.prepare("mkdir ~/old; sbxctl session open app");
  const Words session{"--session", "app"};
  Child run = box.start_run("echo ready; read; echo still; read; echo never", session);
  REQUIRE(run.read_line() == "ready");
  box.prepare("mv ~/old ~/new; sbxctl session profile read-only --session app");
  run.write_line("");
  CHECK(run.read_line() == "still");
  box.prepare("sbxctl deny read ~/new --session app");
  const Finished ended = run.finish();
  CHECK(ended.status != 0);
  CHECK(ended.out.find("never") == std::string::npos);
}

TEST_CASE("a search beside a hidden file skips the gate, and still cannot read it", "[promise-2]") {
  Sandbox box;
  box.prepare(
      "mkdir src; echo word > src/a; echo word > top; echo word > hidden; echo A_TOKEN=word-0123456789abcdef "
      "> .env");
  const Words session = open_session(box, "app", box.policy(R"({"filesystem": {"denyRead": ["hidden"]}})"));
  const Finished ran = box.run("grep -rl word . | sort", session);
  CHECK(ran.out == "./src/a\n./top\n");
  CHECK(ran.refusals() == Words{"read " + box.workspace + "/hidden"});
  // Only a run that reads without the gate is ended by a new denial.
  for (const std::string command : {"cat src/a -", "cat src/a -; make"}) {
    Child run = box.start_run(command, session);
    REQUIRE(run.read_line() == "word");
    const Json denial = administer(box, Words{"deny", "read", "src"} + session);
    CHECK(denial["endedRuns"].size() == (command.ends_with("make") ? 0 : 1));
    run.finish();
    administer(box, {"revoke", denial["id"].text()});
  }
  CHECK(box.run("mkdir new; cp /bin/true new; cp /bin/true .; new/true && ./true", session).status == 0);
}

}  // namespace

}  // namespace sbx::test
