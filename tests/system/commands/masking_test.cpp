#include "tests/support/commands.hpp"
#include "tests/support/terminal.hpp"

namespace sbx::test {
namespace {

/// Each of its five secrets holds "hunter2".
std::string deploy() {
  return "API_TOKEN=hunter2a ./deploy --password hunter2b -H 'Authorization: Bearer hunter2c' "
         "https://me:hunter2d@app.example/ ghp_hunter2" +
         std::string(29, 'e');
}

auto has_a_secret() { return mentions("hunter2"); }

void check_masked(const std::string& text) {
  CHECK_THAT(text, mentions("./deploy --password ***") && !has_a_secret());
}

void write_deploy(Sandbox& box, const std::string& text) {
  write_file(box.workspace + "/deploy", "#!/bin/sh\n" + text + "\n");
  box.prepare("chmod +x deploy");
}

/// Stops the daemon, so that all is written.
void check_nothing_stored(Sandbox& box) {
  check_masked(box.ctl({"log", "--json"}).out);
  administer(box, {"shutdown", "--force"});
  CHECK(box.bare("grep -rl ./deploy ~/.local/state/sbx").status == 0);
  CHECK(exists(box.home + "/.local/state/sbx/sbxd.log"));
  CHECK(box.bare("grep -rl hunter2 ~").out.empty());
}

TEST_CASE("secrets reach the command, and no question, event, status or file") {
  Sandbox box;
  write_deploy(box, R"(echo "$API_TOKEN $2"; touch "$OUTSIDE/note")");
  const Words session = open_with_commands(box, R"("mode": "escalate")");
  Wire events = box.connect();
  events.call("events.subscribe", R"({"session":"app"})");
  Approver user(box);
  Child run = box.start_run(deploy(), session);
  const Json question = user.question();
  check_masked(question.dump());
  CHECK(question["choices"].dump() == R"(["deny","once"])");
  check_masked(await_waiting(run));
  check_masked(administer(box, {"session", "show", "app"}).dump());
  CHECK_THAT(administer(box, {"status"}).dump(), !has_a_secret());
  REQUIRE(user.answer(question, "once") == "answered");
  check_masked(user.decide("deny").dump());
  const Finished ran = run.finish();
  CHECK(ran.out == "hunter2a hunter2b\n");
  CHECK_THAT(ran.err + ran.result.dump(), !has_a_secret());

  std::string seen;
  for (bool ended = false; !ended;) {
    const Json event = events.await("event");
    seen += event.dump();
    ended = event["event"].text() == "run-finished";
  }
  check_masked(seen);
  check_nothing_stored(box);
}

TEST_CASE("a refusal, a check and a guard's words hold no secret") {
  const bool by_guard = GENERATE(false, true);
  Sandbox box;
  const std::string guard =
      advisor(box, "guard", "rm ~/guard.asked; echo deny it has TOKEN=hunter$((1 + 1))");
  const Words session =
      open_with_commands(box, by_guard ? R"("guardTimeout": 600, "guard": )" + guard : R"("mode": "gated")");
  const Finished ran = box.run(deploy(), session);
  check_withheld(ran, "never", by_guard ? "TOKEN=***" : "no allow rule");
  check_masked(ran.err);
  check_masked(ran.result.dump());
  check_masked(box.ctl(Words{"check", "command", deploy(), "--json"} + session).out);
  const Finished granting = box.ctl(Words{"allow", "command", deploy(), "--always"} + session);
  CHECK(granting.status == 2);
  CHECK_THAT(granting.err, mentions("secret") && !has_a_secret());
  check_nothing_stored(box);
}

TEST_CASE("what a reviewer is told and says is masked") {
  Sandbox box;
  const std::string reviewer = advisor(box, "reviewer", "cat ~/reviewer.asked");
  const Words options =
      box.policy(R"({"commands": {"mode": "escalate"}, "approvals": {"reviewer": )" + reviewer + "}}");
  Approver user(box);
  Child run = box.start_run(deploy(), options);
  user.decide("deny");
  check_withheld(run.finish(), "refused");
  check_masked(read_file(box.home + "/reviewer.asked"));
  check_nothing_stored(box);
}

TEST_CASE("the dialog shows that a command leaves, where and why, without its secrets", "[promise-5]") {
  Sandbox box;
  const Words session = open_with_commands(box, R"("unsandboxed": "ask")");
  Terminal terminal;
  const Child dialog = terminal.start(box, "sbxctl approve");
  terminal.read_until("Waiting for questions");
  Child run = box.start_run("TOKEN=hunter2 true",
                            session + Words{"--unsandboxed", "--reason", "needs PASSWORD=hunter2"});
  CHECK_THAT(terminal.read_until("Enter denies: "),
             mentions("LEAVE THE SANDBOX") && mentions("TOKEN=***") && mentions("needs PASSWORD=***") &&
                 mentions("Directory") && !mentions("[s]") && !mentions("[a]") && !has_a_secret());
  terminal.type("o");
  CHECK(run.finish().status == 0);
}

TEST_CASE("no question is shown where masking would hide what the command does", "[promise-5]") {
  Sandbox box;
  const Words session = open_with_commands(box, R"("mode": "escalate", "unsandboxed": "ask")");
  Approver user(box);
  for (const std::string text : {"TOKEN=touch; $TOKEN made", "eval TOKEN='a touch made'"}) {
    CAPTURE(text);
    check_withheld(box.run(text, session), "never", "with its secrets masked");
    check_withheld(box.run(text, session + Words{"--unsandboxed", "--reason", "to try"}), "never", "masked");
    CHECK(user.has_no_news());
    CHECK_FALSE(exists(box.workspace + "/made"));
    CHECK(box.run(text).status == 0);
    box.prepare("rm made");
  }
}

}  // namespace
}  // namespace sbx::test
