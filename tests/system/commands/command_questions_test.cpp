#include <csignal>

#include "tests/support/commands.hpp"

namespace sbx::test {
namespace {

constexpr const char* escalate = R"("mode": "escalate", "allow": ["echo *"])";

TEST_CASE("a command waits for its answer before any part of it starts", "[promise-5]") {
  const std::string keys = GENERATE(as<std::string>(), escalate, R"("ask": ["cat *"])");
  Sandbox box;
  const Words session = open_with_commands(box, keys);
  Approver user(box);
  Child run = box.start_run("echo > began; cat", session);
  run.write_line("early input");
  const Json question = user.question();
  CHECK(question["when"].text() == "before-run");
  CHECK(question["kind"].text() == "command");
  CHECK(question["grant"].text() == "echo > began; cat");
  CHECK(question["cwd"].text() == box.workspace);
  CHECK_FALSE(question["unsandboxed"].flag());
  CHECK(question["choices"].dump() == R"(["deny","once","session","always"])");
  CHECK_THAT(await_waiting(run), mentions(question["id"].text()));
  CHECK(administer(box, {"session", "show", "app"})["runs"][0]["state"].text() == "waiting");
  CHECK_FALSE(exists(box.workspace + "/began"));
  REQUIRE(user.answer(question, "once") == "answered");
  const Finished ran = run.finish("late input");
  CHECK(ran.out == "early input\nlate input");
  CHECK(ran.verdict() == "clean");
  CHECK(ran.result["attempts"].integer() == 1);
}

TEST_CASE("an answer about a command reaches as far as its choice says", "[promise-5]") {
  const std::string choice = GENERATE("deny", "once", "session", "always");
  CAPTURE(choice);
  Sandbox box;
  write_file(box.home + "/.config/sbx/policy.json", commands_policy(escalate));
  const Words session{"--session", "app"};
  Approver user(box);
  Child run = box.start_run("touch made", session);
  user.decide(choice);
  const Finished ran = run.finish();
  if (choice == "deny") check_withheld(ran, "refused", "Respect the user's answer");
  CHECK(exists(box.workspace + "/made") == (choice != "deny"));
  CHECK(column(ledger(box, {"--type", "question"}), "answer") == Words{choice});
  CHECK(user.process.finish().status == 0);

  CHECK((box.run("touch made", session).status == 0) == (choice == "session" || choice == "always"));
  check_withheld(box.run("touch made other", session), "no-approver", "no approver");
  administer(box, {"shutdown"});
  CHECK((box.run("touch made", session).status == 0) == (choice == "always"));
}

TEST_CASE("a yes to a command widens nothing that it may touch", "[promise-2]") {
  Sandbox box;
  const Words session = open_with_commands(box, escalate);
  Approver user(box);
  Child run = box.start_run("touch made $OUTSIDE/note", session);
  user.decide(GENERATE("once", "session"));
  CHECK(user.decide("deny")["kind"].text() == "file");
  CHECK(run.finish().refusals() == Words{"write " + box.outside + "/note"});
  CHECK(exists(box.workspace + "/made"));
}

TEST_CASE("a waiting command is judged afresh when the policy changes", "[promise-5]") {
  Sandbox box;
  const Words session = open_with_commands(box, escalate);
  Approver user(box);
  Child run = box.start_run("touch made", session);
  const Json stale = user.question();
  SECTION("and asked about again") {
    administer(box, Words{"deny", "write", "unrelated"} + session);
    CHECK(user.withdrawal_of(stale) == "stale-policy");
    const Json fresh = user.question();
    CHECK(user.answer(stale, "once") == "stale-policy");
    CHECK_FALSE(exists(box.workspace + "/made"));
    CHECK(user.answer(fresh, "once") == "answered");
    CHECK(run.finish().status == 0);
  }
  SECTION("and allowed") {
    administer(box, Words{"allow", "command", "touch made"} + session);
    CHECK(user.withdrawal_of(stale) == "stale-policy");
    CHECK(run.finish().status == 0);
  }
  SECTION("and refused") {
    administer(box, Words{"deny", "command", "touch *"} + session);
    CHECK(user.withdrawal_of(stale) == "stale-policy");
    check_withheld(run.finish(), "never");
  }
}

TEST_CASE("a command that nobody says yes to does not start", "[promise-5]") {
  Sandbox box;
  Approver user(box);
  const auto with_approvals = [&](const std::string& keys) {
    return box.policy(R"({"commands": {"mode": "escalate"}, "approvals": {)" + keys + "}}");
  };
  check_withheld(box.run("touch made", with_approvals(R"("mode": "non-interactive")")), "non-interactive");
  CHECK(user.has_no_news());
  check_withheld(box.run("touch made", with_approvals(R"("timeout": 1)")), "timed-out");
  CHECK(user.withdrawal_of(user.question()) == "timed-out");
  check_withheld(box.run("touch made #" + std::string(40'000, 'x'), with_approvals("")), "never", "32 KiB");
  CHECK_FALSE(exists(box.workspace + "/made"));
  Child run = box.start_run("touch made", with_approvals(""));
  user.decide("once");
  CHECK(run.finish().status == 0);
}

TEST_CASE("a reviewer may allow a command for one run, or pass it on", "[promise-5]") {
  Sandbox box;
  const std::string reviewer =
      advisor(box, "reviewer", "grep -q 'touch fine' ~/reviewer.asked && echo approve || echo escalate");
  const Words options =
      box.policy(R"({"commands": {"mode": "escalate"}, "approvals": {"reviewer": )" + reviewer + "}}");
  CHECK(box.run("touch fine", options).status == 0);
  CHECK(Json(read_file(box.home + "/reviewer.asked"))["kind"].text() == "command");
  CHECK(column(ledger(box, {"--type", "question"}), "decidedBy") == Words{"reviewer"});
  CHECK(grants(box).empty());
  check_withheld(box.run("touch other", options), "no-approver");
}

TEST_CASE("a question about a command ends with its run, which never starts", "[promise-5][promise-6]") {
  Sandbox box;
  const Words session = open_with_commands(box, escalate);
  Approver user(box);
  Child run = box.start_run("touch made", session);
  const Json question = user.question();
  await_waiting(run);
  SECTION("Ctrl-C") {
    run.signal(SIGINT);
    const Finished ran = run.finish();
    CHECK(ran.status == 128 + SIGINT);
    CHECK(ran.outcome() == "cancelled");
  }
  SECTION("the client's death") { run.signal(SIGKILL); }
  SECTION("a cancellation") {
    CHECK(box.connect().fault_of("run.cancel", R"({"run":)" + question["run"].dump() + "}") == "none");
    const Finished ran = run.finish();
    CHECK(ran.outcome() == "cancelled");
    CHECK(ran.result["attempts"].integer() == 0);
    CHECK_THAT(ran.err, mentions("before its command had started"));
  }
  SECTION("the session's end") {
    administer(box, {"session", "close", "app"});
    CHECK(run.finish().outcome() == "cancelled");
  }
  CHECK(user.withdrawal_of(question) == "cancelled");
  CHECK(user.answer(question, "always") == "question-closed");
  CHECK(grants(box).empty());
  CHECK_FALSE(exists(box.workspace + "/made"));
}

TEST_CASE("a command's time-out counts from its start, and not from its question") {
  Sandbox box;
  const Words limited = open_with_commands(box, escalate) + Words{"--timeout", "5"};
  Approver user(box);
  Child run = box.start_run("touch made", limited);
  const Json question = user.question();
  // A later run with the same limit is the clock.
  CHECK(box.run("sleep 1000", {"--timeout", "5"}).outcome() == "timed-out");
  CHECK(user.answer(question, "once") == "answered");
  CHECK(run.finish().status == 0);

  Child endless = box.start_run("sleep 1000", {"--session", "app", "--timeout", "0.1"});
  user.decide("once");
  CHECK(endless.finish().outcome() == "timed-out");
}

}  // namespace
}  // namespace sbx::test
