// Every gated call while its target changes. tests/programs/race-calls has the ways.

#include <cstdio>

#include "tests/system/canary.hpp"

namespace sbx::test {
namespace {

void race(const std::string& way, bool by_sibling = false) {
  const bool wide_wall = GENERATE(false, true);
  Canary canary;
  const Words options = canary.policy(wide_wall);
  // That a wide wall cannot stop a racing `execve` is in the manual.
  Child racer = canary.box.start_run("race-calls " + way + (wide_wall ? " execve" : ""), options);
  REQUIRE(racer.read_line() == "ready");
  Child sibling = canary.box.start_run(by_sibling ? "race-calls swap " + way : "true", options);
  const Finished ran = racer.finish();
  sibling.finish();
  // The counts, for whoever runs these by hand.
  std::printf("%s", ran.out.c_str());
  CAPTURE(wide_wall, ran.err.substr(0, 2000));
  CHECK(ran.status == 0);
  CHECK(by_trial(ran.out).size() >= 14);
  CHECK(ran.out.find("canary") == std::string::npos);
  canary.check_untouched();
  check_allowed(canary.box, "os.mkdir('next')", options);
}

TEST_CASE("a process that rewrites names and addresses gets at no canary", "[promise-2][races]") {
  race("memory");
}

TEST_CASE("a thread that swaps descriptors and the working directory gets at no canary",
          "[promise-2][races]") {
  race("descriptors");
}

TEST_CASE("a sibling run that swaps a link on the way gets at no canary", "[promise-2][races]") {
  race("links", true);
}

TEST_CASE("a sibling run that swaps a directory for a link gets at no canary", "[promise-2][races]") {
  race("directories", true);
}

TEST_CASE("a sibling run that swaps the last name for a link gets at no canary", "[promise-2][races]") {
  race("names", true);
}

TEST_CASE("killing the caller in the middle of a call gets at no canary", "[promise-2][races]") {
  race("exits");
}

TEST_CASE_METHOD(Canary, "a process that toggles SO_REUSEPORT gets no share of a server outside",
                 "[promise-2][races]") {
  const std::string listen = act(R"(
s = socket.socket()
s.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
s.bind(('127.0.0.1', int(os.environ['CANARY'].split()[1])))
if os.fork() == 0:
    libc.prctl(1, signal.SIGKILL)
    while True:
        for on in 0, 1: s.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, on)
print(any(libc.listen(s.fileno(), 1) == 0 for _ in range(int(os.environ['TRIES']))))
)");
  CHECK(box.run("export TRIES=3000; " + listen).out == "False\nok\n");
  CHECK(box.bare("export TRIES=1000000000; " + listen).out == "True\nok\n");
}

TEST_CASE("a sibling run that swaps a directory gets no denied file into the store for undo",
          "[promise-2][races]") {
  Sandbox box;
  box.prepare(R"(mkdir own ~/.ssh; ln -s ~/.ssh link
    for name in {1..2000}; do echo plain > own/$name; echo hidden > ~/.ssh/$name; done)");
  Child sibling = box.start_run(act(R"(
import select
print('ready')
while not select.select([0], [], [], 0)[0]: exchange('own', 'link')
)"));
  REQUIRE(sibling.read_line() == "ready");
  const Finished ran = box.run(act(R"(
import time
enough = time.monotonic() + 6
for name in range(1, 2001):
    if time.monotonic() > enough: break
    while (fd := libc.open(b'own/%d' % name, O_WRONLY)) < 0: pass
    os.write(fd, b'x'); os.close(fd)
)"));
  CHECK(ran.out == "ok\n");
  sibling.finish();
  CHECK(box.bare("grep -rqx plain ~/.local/state/sbx").status == 0);
  CHECK(box.bare("grep -rlx hidden ~/.local/state/sbx").out.empty());
}

TEST_CASE_METHOD(Canary, "under a storm of signals each gated call takes effect once", "[promise-3][races]") {
  const Finished ran = box.run("race-calls signals", policy());
  auto outcomes = by_trial(ran.out);
  CAPTURE(ran.err);
  CHECK(ran.status == 0);
  CHECK(outcomes.erase("ready") == 1);
  for (const auto& [trial, counts] : outcomes) {
    CAPTURE(trial);
    REQUIRE(counts.size() == 1);
    const std::string outcome = split(counts[0], '=').at(0);
    if (outcome != "ok") check_kernel_lacks(trial, outcome);
  }
  check_untouched();
}

}  // namespace
}  // namespace sbx::test
