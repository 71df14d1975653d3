#include <csignal>

#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

constexpr const char* write_note = "echo hi > $OUTSIDE/note";

TEST_CASE("a held call goes on in the same process after a yes, and is no violation",
          "[promise-4][promise-5]") {
  Sandbox box;
  Approver user(box);
  Child run = box.start_run("echo $$; echo hi > $OUTSIDE/note; echo $$", {"--session", "app"});
  const std::string process = run.read_line();
  const Json question = user.question();
  CHECK(question["session"].text() == "app");
  CHECK(question["when"].text() == "in-place");
  CHECK(question["kind"].text() == "file");
  CHECK(question["operation"].text() == "write");
  CHECK(question["target"].text() == box.outside + "/note");
  CHECK(question["grant"].text() == box.outside);
  CHECK(question["program"].text() == "bash");
  CHECK(question["choices"].dump() == R"(["deny","once","session","always"])");
  CHECK_THAT(await_waiting(run),
             mentions(question["id"].text()) && mentions("write " + box.outside + "/note"));
  CHECK(administer(box, {"session", "show", "app"})["runs"][0]["state"].text() == "waiting");
  CHECK_FALSE(exists(box.outside + "/note"));

  REQUIRE(user.answer(question, "once") == "answered");
  const Finished ran = run.finish();
  CHECK(ran.out == process + "\n");
  CHECK(ran.err.empty());
  CHECK(ran.verdict() == "clean");
  CHECK(ran.result["attempts"].integer() == 1);
  CHECK(read_file(box.outside + "/note") == "hi\n");
}

TEST_CASE("each kind of change is held, and is made only after a yes", "[promise-2][promise-3]") {
  const std::string call =
      GENERATE("os.unlink('old')", "os.rename('old', 'new')", "os.mkdir('new')", "os.chmod('old', 0o600)",
               "os.symlink('old', 'new')", "os.truncate('old', 1)");
  CAPTURE(call);
  Sandbox box;
  box.prepare("touch $OUTSIDE/old");
  Approver user(box);
  for (const std::string choice : {"deny", "once"}) {
    const Words before = box.snapshot();
    Child run = box.start_run(act("os.chdir(OUTSIDE); " + call));
    user.decide(choice);
    CHECK(run.finish().out == (choice == "deny" ? "EACCES\n" : "ok\n"));
    CHECK((box.snapshot() == before) == (choice == "deny"));
  }
}

TEST_CASE("a yes reaches as far as its choice says", "[promise-5]") {
  const std::string choice = GENERATE("once", "session", "always");
  CAPTURE(choice);
  Sandbox box;
  box.prepare("git init -q --template= ../unrelated");
  Approver user(box);
  Child run = box.start_run("touch $OUTSIDE/one $OUTSIDE/two", {"--session", "app"});
  user.decide(choice);
  CHECK(run.finish().status == 0);
  CHECK(user.process.finish().status == 0);
  CHECK((box.run(write_note, {"--session", "app"}).status == 0) == (choice != "once"));
  CHECK((box.run(write_note, {"--session", "other"}).status == 0) == (choice == "always"));
  CHECK(box.run(write_note, {"--workspace", box.root + "/unrelated"}).verdict() == "denied");
}

TEST_CASE("a once grant does not reach another run that is going on", "[promise-5]") {
  Sandbox box;
  Approver user(box);
  Child first = box.start_run("touch $OUTSIDE/one; echo made; read; touch $OUTSIDE/three");
  const Json question = user.decide("once");
  REQUIRE(first.read_line() == "made");
  Child second = box.start_run("touch $OUTSIDE/two");
  CHECK(user.decide("deny")["policy"].text() == question["policy"].text());
  CHECK(second.finish().status == 1);
  CHECK(first.finish("\n").status == 0);
}

TEST_CASE("a yes gives the one file in the home directory or under a deny rule", "[promise-5]") {
  Sandbox box;
  const std::string folder = GENERATE(true, false) ? box.home : box.workspace + "/kept";
  box.prepare("mkdir kept");
  Approver user(box);
  Child run = box.start_run("cd " + folder + "; touch one two",
                            box.policy(R"({"filesystem": {"denyWrite": ["kept"]}})"));
  CHECK(user.decide("session")["grant"].text() == folder + "/one");
  CHECK(user.decide("deny")["grant"].text() == folder + "/two");
  CHECK(run.finish().refusals() == Words{"write " + folder + "/two"});
  CHECK(exists(folder + "/one"));
}

TEST_CASE("a no lasts for the run, and no longer") {
  Sandbox box;
  Approver user(box);
  Child run = box.start_run("touch $OUTSIDE/one $OUTSIDE/two");
  user.decide("deny");
  const Finished ran = run.finish();
  CHECK(approvals(ran) == Words{"refused", "refused"});
  CHECK_THAT(ran.err, mentions("the user refused it") && mentions("Respect the user's answer") &&
                          !mentions("sbxctl allow"));
  Child next = box.start_run(write_note);
  user.decide("once");
  CHECK(next.finish().status == 0);
}

TEST_CASE("with no approver the answer is no, and the notice says so", "[promise-5]") {
  Sandbox box;
  const Finished ran = box.run(write_note);
  CHECK(approvals(ran) == Words{"no-approver"});
  CHECK_THAT(ran.err,
             mentions("no approver was attached") && mentions("sbxctl allow") && !mentions("Waiting"));
}

TEST_CASE("nobody is asked in non-interactive mode, about a locked rule or about what is ignored",
          "[promise-2][promise-5]") {
  Sandbox box;
  Approver user(box);
  const Finished unattended =
      box.run(write_note, box.policy(R"({"approvals": {"mode": "non-interactive"}})"));
  CHECK(approvals(unattended) == Words{"non-interactive"});
  CHECK_THAT(unattended.err, mentions("approvals are non-interactive"));

  const Finished locked = box.run("touch ~/.local/state/sbx/planted");
  CHECK(approvals(locked) == Words{"never"});
  CHECK_THAT(locked.err, mentions("it can never be granted") && !mentions("sbxctl allow"));

  CHECK(box.run(write_note, box.policy(R"({"ignoreViolations": {"*": ["/note"]}})")).verdict() == "clean");
  CHECK_FALSE(exists(box.outside + "/note"));
  CHECK(user.has_no_news());
}

TEST_CASE("the rest of a waiting run, and other runs, keep going") {
  Sandbox box;
  Approver user(box);
  Child run = box.start_run("touch $OUTSIDE/held & read; echo own > file; cat file; wait $!");
  const Json question = user.question();
  run.write_line("");
  CHECK(run.read_line() == "own");
  CHECK(box.run("cat file").out == "own\n");
  CHECK(user.answer(question, "once") == "answered");
  CHECK(run.finish().status == 0);
}

TEST_CASE("a question that nobody answers times out", "[promise-5]") {
  Sandbox box;
  Approver user(box);
  Child run = box.start_run(write_note, box.policy(R"({"approvals": {"timeout": 1}})"));
  const Json question = user.question();
  CHECK(user.withdrawal_of(question) == "timed-out");
  CHECK(user.answer(question, "session") == "question-closed");
  const Finished ran = run.finish();
  CHECK(approvals(ran) == Words{"timed-out"});
  CHECK_THAT(ran.err, mentions("the question timed out"));
  CHECK(grants(box).empty());
  CHECK(column(ledger(box, {"--type", "question"}), "decidedBy") == Words{"time-out"});
}

TEST_CASE("waiting for a person does not count against the time-out") {
  Sandbox box;
  Approver user(box);
  Child run = box.start_run(write_note, {"--timeout", "5"});
  const Json question = user.question();
  // A later run with the same limit is the clock.
  CHECK(box.run("sleep 1000", {"--timeout", "5"}).outcome() == "timed-out");
  CHECK(user.answer(question, "once") == "answered");
  CHECK(run.finish().status == 0);
}

TEST_CASE("a question ends with its run, however that ends", "[promise-5][promise-6]") {
  Sandbox box;
  Approver user(box);
  Child run = box.start_run("exec touch $OUTSIDE/note", {"--session", "app"});
  const Json question = user.question();
  SECTION("Ctrl-C") {
    run.signal(SIGINT);
    CHECK(run.finish().status == 128 + SIGINT);
  }
  SECTION("the client's death") { run.signal(SIGKILL); }
  SECTION("a cancellation") {
    CHECK(box.connect().fault_of("run.cancel", R"({"run":)" + question["run"].dump() + "}") == "none");
    const Finished ran = run.finish();
    CHECK(ran.outcome() == "cancelled");
    CHECK(approvals(ran) == Words{"withdrawn"});
    CHECK_THAT(ran.err, mentions("withdrawn before an answer came"));
  }
  SECTION("the session's end") {
    administer(box, {"session", "close", "app"});
    CHECK(run.finish().outcome() == "cancelled");
  }
  CHECK(user.withdrawal_of(question) == "cancelled");
  CHECK(user.answer(question, "always") == "question-closed");
  CHECK(grants(box).empty());
  CHECK_FALSE(exists(box.outside + "/note"));
}

TEST_CASE("a question ends when the process that was held is killed") {
  Sandbox box;
  Approver user(box);
  Child run = box.start_run("touch $OUTSIDE/note & read; kill -KILL $!; wait; read");
  const Json question = user.question();
  run.write_line("");
  CHECK(user.withdrawal_of(question) == "run-ended");
  CHECK(run.finish("\n").status == 0);
  CHECK_FALSE(exists(box.outside + "/note"));
}

TEST_CASE("a client is told when its run waits and when it goes on") {
  const std::string choice = GENERATE("deny", "once", "session");
  Sandbox box;
  Approver user(box);
  Wire wire = box.connect();
  const Json started = wire.call("run.start", R"({"cwd":)" + to_wire(box.workspace) +
                                                  R"(,"env":["PATH=/usr/bin:/bin"],"shell":)" +
                                                  to_wire(": > " + box.outside + "/note") + "}");
  const Json waiting = wire.await("run.waiting");
  CHECK(waiting["run"].text() == started["result"]["run"].text());
  CHECK(waiting["when"].text() == "in-place");
  CHECK(waiting["target"].text() == box.outside + "/note");
  CHECK(waiting["question"].text() == user.decide(choice)["id"].text());
  const Json resumed = wire.await("run.resumed");
  CHECK(resumed["question"].text() == waiting["question"].text());
  CHECK(resumed["approval"].text() == (choice == "deny" ? "refused" : "granted"));
  CHECK(wire.await("run.finished")["result"]["exitCode"].integer() == (choice == "deny" ? 1 : 0));
}

}  // namespace
}  // namespace sbx::test
