#include <csignal>

#include "tests/support/commands.hpp"

namespace sbx::test {
namespace {

constexpr const char* write_note = "echo hi > $OUTSIDE/note";
constexpr const char* with_a_question = R"("unsandboxed": "ask")";
constexpr const char* freely = R"("unsandboxed": "allow")";

Words leaving(const Words& options) { return options + Words{"--unsandboxed", "--reason", "to keep a note"}; }

TEST_CASE("by default leaving the sandbox is refused before any rule, question or guard",
          "[promise-1][promise-5]") {
  Sandbox box;
  const Words session = open_with_commands(
      box, R"("ask": ["echo *"], "guardTimeout": 600, "guard": )" + advisor(box, "guard", "echo allow"));
  Approver user(box);
  check_withheld(box.run(write_note, leaving(session)), "never", "commands.unsandboxed");
  check_withheld(box.run(write_note, leaving({})), "never", "commands.unsandboxed");
  CHECK(user.has_no_news());
  CHECK_FALSE(exists(box.home + "/guard.asked"));
  CHECK_FALSE(exists(box.outside + "/note"));
  CHECK(box.run(write_note, leaving(box.policy(commands_policy(freely)))).status == 0);
}

TEST_CASE("a run outside the sandbox says so, and the next one is confined again", "[promise-2][promise-4]") {
  Sandbox box;
  const Words session = open_with_commands(box, freely);
  const Finished ran =
      box.start_run("cat > $OUTSIDE/note; echo out; echo err >&2; exit 3", leaving(session)).finish("in");
  CHECK(ran.status == 3);
  CHECK(ran.out == "out\n");
  CHECK(ran.err == "err\n");
  CHECK_FALSE(ran.result["confined"].flag());
  CHECK(ran.verdict() == "unknown");
  CHECK(read_file(box.outside + "/note") == "in");
  CHECK_FALSE(ledger(box, {"--type", "run"}).at(0)["confined"].flag());
  CHECK_THAT(box.ctl({"log"}).out, mentions("unsandboxed"));
  CHECK(check_refused(box, "open(OUTSIDE + '/new', 'w')", "EACCES", session).result["confined"].flag());
}

TEST_CASE("each run that leaves needs its own yes, which is never remembered", "[promise-5]") {
  Sandbox box;
  const Words session = open_with_commands(box, with_a_question);
  administer(box, Words{"allow", "command", write_note} + session);
  check_withheld(box.run(write_note, leaving(session)), "no-approver");
  Approver user(box);
  Child first = box.start_run(write_note, leaving(session));
  const Json question = user.question();
  Child second = box.start_run(write_note, leaving(session));
  await_waiting(second);
  CHECK(question["unsandboxed"].flag());
  CHECK(question["grant"].text() == write_note);
  CHECK(question["cwd"].text() == box.workspace);
  CHECK(question["reason"].text() == "to keep a note");
  CHECK(user.answer(question, "session") == "invalid-choice");
  CHECK(user.answer(question, "always") == "invalid-choice");
  CHECK_FALSE(exists(box.outside + "/note"));
  CHECK(user.answer(question, "once") == "answered");
  CHECK_FALSE(first.finish().result["confined"].flag());
  CHECK(exists(box.outside + "/note"));
  user.decide("deny");
  check_withheld(second.finish(), "refused");
  CHECK(grants(box).size() == 1);
}

TEST_CASE("a yes to a command inside is no yes to the same command outside", "[promise-5]") {
  Sandbox box;
  const Words session = open_with_commands(box, R"("mode": "escalate", "unsandboxed": "ask")");
  Approver user(box);
  Child inside = box.start_run("touch made", session);
  await_waiting(inside);
  Child outside = box.start_run("touch made", leaving(session));
  await_waiting(outside);
  CHECK_FALSE(user.decide("once")["unsandboxed"].flag());
  CHECK(inside.finish().status == 0);
  CHECK(user.decide("deny")["unsandboxed"].flag());
  check_withheld(outside.finish(), "refused");
}

TEST_CASE("a reviewer never lets a command leave", "[promise-5]") {
  Sandbox box;
  const Words options = box.policy(R"({"commands": {"ask": ["touch *"], "unsandboxed": "allow"},
                                       "approvals": {"reviewer": )" +
                                   advisor(box, "reviewer", "echo approve") + "}}");
  check_withheld(box.run("touch made", leaving(options)), "no-approver");
  CHECK_FALSE(exists(box.home + "/reviewer.asked"));
  CHECK(box.run("touch made", options).status == 0);
}

TEST_CASE("leaving without a question is for the raw mode only, and deny rules hold", "[promise-5]") {
  const auto [mode, approval] = GENERATE(table<std::string, std::string>(
      {{"raw", ""}, {"escalate", "no-approver"}, {"gated", "no-approver"}, {"off", "never"}}));
  CAPTURE(mode);
  Sandbox box;
  const Words options = leaving(open_with_commands(
      box, R"("unsandboxed": "allow", "allow": ["echo *", "touch *"], "deny": ["touch *"], "mode": )" +
               to_wire(mode)));
  const Finished ran = box.run(write_note, options);
  if (!approval.empty()) check_withheld(ran, approval);
  CHECK(exists(box.outside + "/note") == approval.empty());
  Approver user(box);
  check_withheld(box.run("touch made", options), "never");
  CHECK(user.has_no_news());
}

TEST_CASE("only JSON's true, with a reason, asks to leave", "[promise-1]") {
  Sandbox box;
  const Words session = open_with_commands(box, freely);
  Wire wire = box.connect();
  const auto start = [&](const std::string& fields) {
    return wire.fault_of("run.start", start_params(box, R"("shell":"touch ../outside/note",)" + fields));
  };
  for (const std::string value : {R"("true")", R"("false")", "1", "[true]", "{}"})
    CHECK(start(R"("reason":"to try","unsandboxed":)" + value) == "invalid-params");
  CHECK(start(R"("unsandboxed":true)") == "invalid-params");
  CHECK(start(R"("unsandboxed":true,"reason":" ")") == "invalid-params");
  CHECK(box.run(write_note, session + Words{"--unsandboxed"}).status == 125);
  REQUIRE(start(R"("unsandboxed":false)") == "none");
  CHECK(wire.await("run.finished")["result"]["confined"].flag());
  CHECK_FALSE(exists(box.outside + "/note"));
  REQUIRE(start(R"("unsandboxed":true,"reason":"to try")") == "none");
  CHECK_FALSE(wire.await("run.finished")["result"]["confined"].flag());
  CHECK(exists(box.outside + "/note"));
}

TEST_CASE("a tree outside the sandbox ends with its run", "[promise-6]") {
  constexpr const char* tree = "(setsid sleep 1000 & echo $!); sleep 1000";
  Sandbox box;
  const std::string policy = box.home + "/.config/sbx/policy.json";
  write_file(policy, commands_policy(freely));
  const Words session = open_session(box, "app");
  const std::string cause = GENERATE("time-out", "cancel", "client", "close", "deny", "policy");
  CAPTURE(cause);
  Child run = box.start_run(tree, leaving(session) + Words{"--timeout", cause == "time-out" ? "5" : "600"});
  const pid_t orphan = std::stoi(run.read_line());
  if (cause == "client") {
    run.signal(SIGKILL);
    CHECK(eventually([&] { return !is_alive(orphan); }));
    return;
  }
  if (cause == "cancel") {
    const Json id = administer(box, {"session", "show", "app"})["runs"][0]["run"];
    CHECK(box.connect().fault_of("run.cancel", R"({"run":)" + id.dump() + "}") == "none");
  }
  if (cause == "close") administer(box, {"session", "close", "app"});
  if (cause == "deny") administer(box, Words{"deny", "command", "sleep *"} + session);
  if (cause == "policy") {
    write_file(policy, "{}");
    administer(box, {"policy", "reload"});
  }
  const Finished ran = run.finish();
  CHECK(ran.outcome() == (cause == "time-out" ? "timed-out" : "cancelled"));
  CHECK_FALSE(ran.result["confined"].flag());
  CHECK_FALSE(is_alive(orphan));
}

TEST_CASE("a run outside outlasts a change that does not concern it") {
  Sandbox box;
  const Words session = open_with_commands(box, freely);
  Child run = box.start_run("echo ready; read", leaving(session));
  REQUIRE(run.read_line() == "ready");
  administer(box, Words{"deny", "command", "rm *"} + session);
  CHECK(run.finish("\n").status == 0);
}

TEST_CASE("what a run outside leaves behind is a job of its session", "[promise-6]") {
  Sandbox box;
  const Finished ran = box.run("sleep 1000 & echo $!", leaving(open_with_commands(box, freely)));
  CHECK_THAT(ran.err, mentions("outside the sandbox"));
  CHECK(is_alive(std::stoi(ran.out)));
  administer(box, {"session", "close", "app"});
  CHECK_FALSE(is_alive(std::stoi(ran.out)));
}

TEST_CASE("outside the sandbox no program is found where commands can write", "[promise-5]") {
  Sandbox box;
  write_file(box.workspace + "/bin/tool", "#!/bin/sh\necho planted\n");
  write_file(box.home + "/tools/tool", "#!/bin/sh\necho real\n");
  box.prepare("chmod +x bin/tool ~/tools/tool; ln -s $PWD/bin ~/link");
  box.environment["PATH"] += ":bin:" + box.workspace + "/bin:" + box.home + "/link:" + box.home + "/tools";
  const Words session = open_with_commands(box, freely);
  CHECK(box.run("tool", session).out == "planted\n");
  CHECK(box.run("tool", leaving(session)).out == "real\n");
  CHECK(box.start_run_words(leaving(session) + Words{"tool"}).finish().out == "real\n");
}

TEST_CASE("a run outside loads no start-up file that a variable names", "[promise-2]") {
  Sandbox box;
  write_file(box.workspace + "/start.sh", "echo planted\n");
  box.environment["BASH_ENV"] = box.workspace + "/start.sh";
  const Words session = open_with_commands(box, freely);
  CHECK(box.run("echo own", session).out == "planted\nown\n");
  CHECK(box.run("echo own", leaving(session)).out == "own\n");
}

}  // namespace
}  // namespace sbx::test
