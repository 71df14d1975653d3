// Past 256 KiB, sbxctl reads a run's output from its pipe itself. Nothing else about the run may change.

#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

/// Shell text that goes on once the reader of its output has borrowed the pipe, which that enlarges.
const std::string flood_until_borrowed =
    "seq 100000; until python3 -c 'import fcntl, sys; sys.exit(fcntl.fcntl(1, fcntl.F_GETPIPE_SZ) <= "
    "65536)'; "
    "do :; done; ";

std::string numbers(int last) {
  std::string lines;
  for (int number = 1; number <= last; ++number) lines += std::to_string(number) + "\n";
  return lines;
}

std::string start_waiting(Sandbox& box, Wire& wire, const std::string& more = "") {
  return wire
      .call("run.start", R"({"cwd": )" + to_wire(box.workspace) + R"(, "env": [)" +
                             to_wire("HOME=" + box.home) + R"(], "stdin": true, "shell": "read; echo late")" +
                             more + "}")["result"]["run"]
      .text();
}

Json borrow(Wire& wire, const std::string& run) {
  return wire.call("run.borrowOutput", R"({"stream": "stdout", "run": ")" + run + R"("})");
}

TEST_CASE("borrowed output arrives whole and in order, wherever it goes", "[promise-3]") {
  const std::string route = GENERATE("| cat > got", "> got", ">> got", "| (sleep 0.2; cat) > got");
  CAPTURE(route);
  Sandbox box;
  write_file(box.workspace + "/script", flood_until_borrowed + "seq 300000; exit 3");
  CHECK(box.bare("set -o pipefail; sbxctl run bash script " + route).status == 3);
  CHECK((read_file(box.workspace + "/got") == numbers(100000) + numbers(300000)));
}

TEST_CASE("a reader that leaves ends the writer of a borrowed pipe", "[promise-3]") {
  Sandbox box;
  write_file(box.workspace + "/script", flood_until_borrowed + "exec yes");
  const Finished ran = box.bare("set -o pipefail; sbxctl run bash script | head -c 5000000 | wc -c");
  CHECK(ran.out == "5000000\n");
  CHECK(ran.status == 141);
}

TEST_CASE("what a run has left behind writes to its log once the borrower has gone") {
  Sandbox box;
  box.prepare("mkfifo go");
  const Finished ran = box.run(flood_until_borrowed + "(read < go; seq 100000; echo last) & echo first");
  CHECK(ran.out.ends_with("100000\nfirst\n"));
  box.prepare("echo > go");
  CHECK(eventually(
      [&] { return box.ctl({"logs", ran.result["run"].text()}).out.ends_with("100000\nlast\n"); }));
}

/// Starts `script`, with a reader that takes nothing more once the pipe is borrowed.
Child start_with_stalling_reader(Sandbox& box, const std::string& script) {
  box.prepare("mkfifo out");
  write_file(box.workspace + "/script", flood_until_borrowed + "echo stall; " + script);
  return box.start_bare(
      "exec 3<> out; sbxctl run bash script > out 3<&- & echo $!; grep -qx stall <&3; echo stalled; wait $!");
}

TEST_CASE("a stalled reader of borrowed output does not keep a signal from ending the run") {
  Sandbox box;
  Child run = start_with_stalling_reader(box, "trap 'seq 500000; exit 1' TERM; yes & touch ready; wait");
  const std::string client = run.read_line();
  CHECK(run.read_line() == "stalled");
  REQUIRE(eventually([&] { return exists(box.workspace + "/ready"); }));
  box.prepare("kill " + client);
  CHECK(run.finish().status != 0);
}

TEST_CASE("a stalled reader of borrowed output does not hold up what the run has left behind") {
  Sandbox box;
  const Child run = start_with_stalling_reader(box, "(seq 900000; touch done) &");
  CHECK(eventually([&] { return exists(box.workspace + "/done"); }));
}

TEST_CASE("a second attempt's output follows all of the first's") {
  Sandbox box;
  box.prepare("echo inside > secret");
  const Words session = open_session(box, "app", box.policy(R"({"filesystem": {"denyRead": ["secret"]}})"));
  Approver user(box);
  write_file(box.workspace + "/script", flood_until_borrowed + "echo end; cat secret");
  Child run = box.start_bare("sbxctl run --session app bash script > got");
  user.decide("once", true);
  CHECK(run.finish().status == 0);
  const std::string attempt = numbers(100000) + "end\n";
  CHECK((read_file(box.workspace + "/got") == attempt + attempt + "inside\n"));
}

TEST_CASE("only its own client borrows a run's output, and gets the rest after returning it") {
  Sandbox box;
  box.daemon();
  Wire own = box.connect();
  Wire other = box.connect();
  const std::string run = start_waiting(box, own);
  const std::string named = R"({"run": ")" + run + R"("})";
  CHECK(borrow(other, run)["error"]["data"]["name"].text() == "forbidden");
  CHECK(own.fault_of("run.returnOutput", named) == "forbidden");
  CHECK(borrow(own, run)["result"]["lent"].flag());
  CHECK_FALSE(borrow(own, run)["result"]["lent"].flag());
  CHECK(other.fault_of("run.returnOutput", named) == "forbidden");
  CHECK(own.fault_of("run.returnOutput", named) == "none");
  own.call("run.input", R"({"end": true, "run": ")" + run + R"("})");
  CHECK(own.await("run.output")["data"].text() == "late\n");
}

TEST_CASE("output that the daemon needs is not lent") {
  const std::string more = GENERATE(R"(, "terminal": {})", R"(, "shape": {})", R"(, "background": true)",
                                    R"(, "session": {"policyText": "{\"observe\": \"writes\"}"})");
  CAPTURE(more);
  Sandbox box;
  box.daemon();
  Wire wire = box.connect();
  CHECK_FALSE(borrow(wire, start_waiting(box, wire, more))["result"]["lent"].flag());
}

}  // namespace
}  // namespace sbx::test
