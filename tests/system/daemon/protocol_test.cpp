#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

/// Starts shell text and returns the run's id as JSON text.
std::string start(Sandbox& box, Wire& wire, const std::string& text) {
  return wire
      .call("run.start", R"({"cwd":)" + to_wire(box.workspace) +
                             R"(,"env":["PATH=/usr/bin:/bin"],"stdin":true,"shell":)" + to_wire(text) +
                             "}")["result"]["run"]
      .dump();
}

TEST_CASE("a connection opens with a version and capabilities") {
  Sandbox box;
  box.daemon();
  Wire wire(box.socket_path("broker"));
  CHECK(wire.fault_of("daemon.status") == "hello-required");
  CHECK(wire.fault_of("hello", R"({"protocol":99})") == "unsupported-protocol");
  CHECK(wire.fault_of("hello", R"({"protocol":1,"capabilities":["teleport"]})") == "unsupported-capability");
  CHECK(wire.call("hello", R"({"protocol":1,"capabilities":["run"]})")["result"]["socket"].text() ==
        "broker");
  CHECK(wire.fault_of("daemon.status") == "none");
}

TEST_CASE("a mistaken request gets a named error and keeps its connection", "[promise-1]") {
  Sandbox box;
  Wire wire = box.connect();
  CHECK(wire.fault_of("run.strat") == "unknown-method");
  CHECK(wire.fault_of("run.start") == "invalid-params");
  CHECK(wire.fault_of("run.start", R"({"cwd":)" + to_wire(box.workspace) +
                                       R"(,"shell":"true","unconfined":true})") == "invalid-params");
  CHECK(wire.fault_of("run.cancel", R"({"run":"r999"})") == "unknown-run");
  CHECK(wire.fault_of("session.show", R"({"session":"absent"})") == "unknown-session");
}

TEST_CASE("only the user's socket can stop the daemon", "[promise-5]") {
  Sandbox box;
  const pid_t daemon = box.daemon();
  CHECK(box.connect("broker").fault_of("daemon.shutdown") == "forbidden");
  CHECK(box.daemon() == daemon);
  CHECK(box.connect("admin").fault_of("daemon.shutdown") == "none");
  CHECK(eventually([&] { return !is_alive(daemon); }));
}

TEST_CASE("junk costs a client its connection and nobody else anything") {
  Sandbox box;
  Child bystander = box.start_run("echo ready; cat");
  REQUIRE(bystander.read_line() == "ready");
  for (const std::string& junk :
       {std::string("GET / HTTP/1.1\r\n\r\n"), std::string("\xff\0\x01\n", 4), std::string("[1,2]\n"),
        std::string(100000, '[') + "\n", std::string(std::size_t{17} << 20U, 'x')}) {
    CAPTURE(junk.substr(0, 10));
    Wire wire = box.connect();
    wire.send(junk);
    const auto answer = wire.receive();
    REQUIRE(answer.has_value());
    CHECK(answer->has("error"));
    CHECK_FALSE(wire.receive().has_value());
  }
  CHECK(bystander.finish("still here").out == "still here");
}

TEST_CASE("one connection carries several runs at once") {
  Sandbox box;
  Wire wire = box.connect();
  const std::string first = start(box, wire, "read word; echo first $word; exit 1");
  const std::string second = start(box, wire, "read word; echo second $word; exit 2");
  for (const auto& [run, text, status] :
       {std::tuple{second, "second go\n", 2}, std::tuple{first, "first go\n", 1}}) {
    CHECK(wire.fault_of("run.input", R"({"data":"go\n","run":)" + run + "}") == "none");
    const Json output = wire.await("run.output");
    CHECK(output["run"].dump() == run);
    CHECK(output["data"].text() == text);
    const Json finished = wire.await("run.finished");
    CHECK(finished["run"].dump() == run);
    CHECK(finished["result"]["exitCode"].integer() == status);
  }
}

TEST_CASE("violations stream while the command runs", "[promise-4]") {
  Sandbox box;
  Wire wire = box.connect();
  start(box, wire, "touch ../outside/new; read");
  CHECK(wire.await("run.violation")["violation"]["target"].text() == box.outside + "/new");
}

TEST_CASE("a run's input and signals belong to the client that started it") {
  Sandbox box;
  Wire owner = box.connect();
  const std::string run = R"({"run":)" + start(box, owner, "read");
  Wire other = box.connect();
  CHECK(other.fault_of("run.input", run + R"(,"data":"x"})") == "forbidden");
  CHECK(other.fault_of("run.signal", run + R"(,"signal":9})") == "forbidden");
  CHECK(owner.fault_of("run.signal", run + R"(,"signal":9})") == "none");
  CHECK(owner.await("run.finished")["result"]["outcome"].text() == "signalled");
}

TEST_CASE("a client that stops reading stalls only its own run, and loses nothing") {
  Sandbox box;
  Child stalled = box.start_run("echo ready; head -c 30000000 /dev/zero; touch done");
  REQUIRE(stalled.read_line() == "ready");
  // Had the daemon queued the output, it would have taken all of it while passing more for another.
  CHECK(box.bare("sbxctl run -- head -c 60000000 /dev/zero | wc -c").out == "60000000\n");
  CHECK_FALSE(exists(box.workspace + "/done"));
  CHECK(stalled.finish().out.size() == 30000000);
  CHECK(exists(box.workspace + "/done"));
}

TEST_CASE("a subscriber may fall 16 MiB behind", "[.long][stated-limits]") {
  const int mebibytes = GENERATE(16, 18);
  Sandbox box;
  Wire subscriber = box.connect();
  subscriber.call("events.subscribe");
  Wire wire = box.connect();
  // Each run's first event holds its command. The socket takes some of it, so the bound is not sharp.
  for (int count = 0; count < mebibytes; ++count) {
    start(box, wire, std::string(std::size_t{1} << 20U, ':'));
    wire.await("run.finished");
  }
  int finished = 0;
  for (auto message = subscriber.receive(); message && message->has("params");
       message = subscriber.receive()) {
    if ((*message)["params"]["event"].text() == "run-finished" && ++finished == mebibytes) break;
  }
  CHECK((finished == mebibytes) == (mebibytes == 16));
}

}  // namespace
}  // namespace sbx::test
