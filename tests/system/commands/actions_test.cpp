// Calling an action: its values, its question, its limits and its record.

#include <csignal>

#include "tests/support/commands.hpp"

namespace sbx::test {
namespace {

/// Opens the session "app" with the action "do": the shell text, given `arguments`, with these further keys.
Words open_with_action(Sandbox& box, const std::string& text, const std::string& keys = "",
                       const std::string& arguments = "") {
  write_file(box.home + "/action", "#!/bin/sh\n" + text + "\n");
  box.prepare("chmod +x ~/action");
  return open_session(
      box, "app",
      box.policy(R"({"actions": {"do": {"run": ["~/action", )" + arguments + "], " + keys + "}}}"));
}

/// Its text is written to $OUTSIDE/note.
Words open_with_note(Sandbox& box, const std::string& keys = "") {
  return open_with_action(box, R"(echo "$1" >> $OUTSIDE/note)", R"("values": {"text": "line"}, )" + keys,
                          R"("{{text}}")");
}

constexpr const char* call_note = "sbxctl action do --value text=hi";

void check_fails(const Finished& ran, const std::string& text) {
  CHECK(ran.status == 125);
  CHECK_THAT(ran.err, mentions(text));
}

TEST_CASE("an action gets no input unless it is declared to") {
  Sandbox box;
  CHECK(box.run("echo left | { sbxctl action do; cat; }", open_with_action(box, "wc -c")).out == "0\nleft\n");
}

TEST_CASE("a value stays one argument, whatever it holds", "[promise-2]") {
  Sandbox box;
  const Words session = open_with_action(box, R"(printf '<%s>' "$@")", R"("values": {"text": "text"})",
                                         R"("{{text}}", "t={{text}}")");
  for (const std::string text : {"a b", "", "$(touch x); `id` ' \" * {{text}} ~", "one\ntwo"}) {
    const Words call{"sbxctl", "action", "do", "--value", "text=" + text};
    CHECK(box.start_run_words(session + Words{"--"} + call).finish().out ==
          std::string("<").append(text).append("><t=").append(text).append(">"));
  }
}

TEST_CASE("a call that does not fit starts nothing, and hears what would") {
  Sandbox box;
  const Words session = open_with_action(
      box, R"(echo "$@" | tee $OUTSIDE/note)",
      R"("description": "Tries", "values": {"n": "integer", "to": {"choices": ["a", "b"], "default": "a"}})",
      R"("{{n}}", "{{to}}")");
  const std::string usage = "sbxctl action do --value n=<integer> [--value to=a|b]";
  check_fails(box.run("sbxctl action do", session), "\"n\" is missing; use: " + usage);
  check_fails(box.run("sbxctl action do --value n=x", session), "must be a whole number");
  check_fails(box.run("sbxctl action do --value n=1 --value to=c", session), "must be one of a, b");
  check_fails(box.run("sbxctl action do --value n=1 --value m=1", session), "\"m\" is unknown");
  check_fails(box.run("sbxctl action other", session), "no action \"other\" is declared; there are: do");
  check_fails(box.run("sbxctl action do"), "the user declares them in the policy");
  CHECK_FALSE(exists(box.outside + "/note"));
  CHECK(ledger(box, {"--type", "refusal"}).size() == 6);
  CHECK(box.run("sbxctl action do --value n=7", session).out == "7 a\n");
  CHECK(box.run("sbxctl action", session).out == usage + "\n    Tries\n");
  CHECK_THAT(box.ctl(Words{"describe"} + session).out, mentions(usage));
}

TEST_CASE("outside the sandbox there are no actions") {
  if (!stage().isolated) return skip("the port of actions may be another program's");
  Sandbox box;
  const Words session = open_with_note(box);
  check_fails(box.bare(call_note), "from inside the sandbox");
  CHECK(box.run(call_note, session).status == 0);
}

TEST_CASE("the broker says who calls, and nothing of the caller's reaches the action", "[promise-5]") {
  Sandbox box;
  box.environment["SBX_SESSION"] = "opener";
  box.environment["CHAT_TOKEN"] = "kept-outside";
  box.environment["SETTINGS"] = box.workspace + "/settings";
  const Words session = open_with_action(
      box, "echo $SBX_SESSION $SBX_RUN $SBX_ACTION $SBX_WORKSPACE $CHAT_TOKEN ${PLANTED-} ${SETTINGS-}");
  box.environment["PLANTED"] = "by-the-client";
  const Finished ran = box.run(
      "test $CHAT_TOKEN = kept-outside || echo none; SBX_SESSION=x SBX_RUN=r0 SBX_ACTION=x SBX_WORKSPACE=/ "
      "CHAT_TOKEN=x "
      "PLANTED=x sbxctl action do",
      session);
  CHECK(ran.out == "none\napp " + ran.result["run"].text() + " do " + box.workspace + " kept-outside\n");
}

TEST_CASE("an action works in a new folder that commands cannot reach", "[promise-2][promise-6]") {
  Sandbox box;
  const Words session =
      open_with_action(box, R"(ls -A; echo own > file; [ "$PWD" = "$TMPDIR" ] && pwd > $OUTSIDE/folder; cat)",
                       R"("input": true)");
  administer(box, Words{"allow", "write", box.home} + session);
  Child run = box.start_run("sbxctl action do", session);
  REQUIRE(eventually([&] { return box.bare("test -s $OUTSIDE/folder").status == 0; }));
  for (const std::string use : {"cat $(cat $OUTSIDE/folder)/file", "touch $(cat $OUTSIDE/folder)/new"}) {
    CHECK(approvals(box.run(use, session)) == Words{"never"});
    CHECK(box.bare(use).status == 0);
  }
  CHECK(run.finish().out.empty());
  CHECK(eventually([&] { return box.bare("test -e $(cat $OUTSIDE/folder)").status != 0; }));
}

TEST_CASE("an action that asks first needs a yes each time", "[promise-5]") {
  Sandbox box;
  const Words session = open_with_note(box, R"("ask": true)");
  CHECK(box.run(call_note, session).status == 126);
  Approver user(box);
  Child first = box.start_run(call_note, session);
  const Json question = user.question();
  CHECK(question["unsandboxed"].flag());
  CHECK(question["command"].text() == box.home + "/action hi");
  CHECK_THAT(question["reason"].text(), mentions("the action do"));
  CHECK(user.answer(question, "session") == "invalid-choice");
  CHECK(user.answer(question, "always") == "invalid-choice");
  CHECK_FALSE(exists(box.outside + "/note"));
  CHECK(user.answer(question, "once") == "answered");
  CHECK(first.finish().status == 0);
  Child second = box.start_run(call_note, session);
  user.decide("deny");
  const Finished denied = second.finish();
  CHECK(denied.status == 126);
  CHECK_THAT(denied.err, mentions("Nothing was run"));
  CHECK(read_file(box.outside + "/note") == "hi\n");
}

TEST_CASE("a question about an action ends with its caller", "[promise-5]") {
  Sandbox box;
  const Words session = open_with_note(box, R"("ask": true)");
  Approver user(box);
  Child run = box.start_run(call_note, session);
  const Json question = user.question();
  run.signal(SIGTERM);
  CHECK(user.withdrawal_of(question) == "cancelled");
  CHECK_FALSE(exists(box.outside + "/note"));
}

TEST_CASE("a reviewer never allows an action, and the guard can refuse one", "[promise-5]") {
  Sandbox box;
  const std::string reviewer = advisor(box, "reviewer", "echo approve");
  const std::string guard =
      advisor(box, "guard", R"(grep -q '"action":"no"' ~/guard.asked && echo deny || echo allow)");
  const Words options = box.policy(
      R"({"actions": {"ask": {"run": ["true"], "ask": true}, "no": {"run": ["true"]}, "yes": {"run": ["true"]}},
          "commands": {"deny": ["true"], "guardTimeout": 600, "guard": )" +
      guard + R"(}, "approvals": {"reviewer": )" + reviewer + "}}");
  CHECK(box.run("sbxctl action ask", options).status == 126);
  CHECK_FALSE(exists(box.home + "/reviewer.asked"));
  CHECK(box.run("sbxctl action no", options).status == 126);
  CHECK(box.run("sbxctl action yes", options).status == 0);
}

TEST_CASE("the caller's time stands still while a person is asked about its action") {
  Sandbox box;
  const Words session = open_with_note(box, R"("ask": true)");
  Approver user(box);
  Child run = box.start_run(call_note, session + Words{"--timeout", "5"});
  const Json question = user.question();
  REQUIRE(box.run("sleep 1000", {"--timeout", "5"}).outcome() == "timed-out");
  CHECK(user.answer(question, "once") == "answered");
  CHECK(run.finish().status == 0);
}

TEST_CASE("an action ends with its time, and with its session", "[promise-6]") {
  Sandbox box;
  const bool closes = GENERATE(false, true);
  const Words session = open_with_action(box, "echo $$ > $OUTSIDE/pid; exec sleep 1000",
                                         closes ? R"("timeout": 600)" : R"("timeout": 5)");
  Child run = box.start_run("sbxctl action do", session);
  REQUIRE(eventually([&] { return box.bare("test -s $OUTSIDE/pid").status == 0; }));
  if (closes) administer(box, {"session", "close", "app"});
  const int status = run.finish().status;
  CHECK((closes ? status != 0 : status == 124));
  CHECK_FALSE(is_alive(std::stoi(read_file(box.outside + "/pid"))));
}

TEST_CASE("an action never takes half of its input for the whole") {
  Sandbox box;
  const Words session =
      open_with_action(box, "touch $OUTSIDE/begun; cat; touch $OUTSIDE/done", R"("input": true)");
  Child run = box.start_run("sbxctl action do", session);
  REQUIRE(eventually([&] { return exists(box.outside + "/begun"); }));
  run.signal(SIGTERM);
  REQUIRE(eventually([&] { return ledger(box, {"--type", "run"}).size() == 2; }));
  CHECK_FALSE(exists(box.outside + "/done"));
  CHECK(box.run("sbxctl action do", session).status == 0);
  CHECK(exists(box.outside + "/done"));
}

TEST_CASE("a session's calls of an action are limited in rate") {
  Sandbox box;
  const Words session = open_with_note(box, R"("perMinute": 1)");
  CHECK(box.run(call_note, session).status == 0);
  check_fails(box.run(call_note, session), "takes 1 call a minute");
  CHECK(read_file(box.outside + "/note") == "hi\n");
}

TEST_CASE("four actions of a session go on at once, whatever earlier ones left running") {
  Sandbox box;
  const Words session =
      open_with_action(box, "echo >> $OUTSIDE/begun; cat; sleep 1000 &", R"("input": true)");
  std::vector<Child> runs;
  runs.reserve(4);
  for (int i = 0; i < 4; ++i) runs.push_back(box.start_run("sbxctl action do", session));
  REQUIRE(eventually([&] { return box.bare("wc -l < $OUTSIDE/begun").out == "4\n"; }));
  check_fails(box.run("sbxctl action do", session), "4 actions of this session are under way");
  for (Child& run : runs) CHECK(run.finish().status == 0);
  CHECK(box.run("sbxctl action do", session).status == 0);
}

TEST_CASE("an action's output is cut, and says so") {
  Sandbox box;
  const Finished ran =
      box.run("sbxctl action do | wc -c", open_with_action(box, "head -c 2000000 /dev/zero"));
  CHECK(ran.out == "1048576\n");
  CHECK_THAT(ran.err, mentions("cut at 1 MiB"));
}

TEST_CASE("the ledger has each call, with its secrets masked") {
  Sandbox box;
  const Words session = open_with_note(box);
  const std::string secret = "ghp_" + std::string(36, 'a');
  write_file(box.workspace + "/text", secret);
  const Finished ran =
      box.run("sbxctl action $(cat text); sbxctl action do --value text=$(cat text)", session);
  CHECK(read_file(box.outside + "/note") == secret + "\n");
  const Json call = ledger(box, {"--type", "run"}).at(0);
  CHECK(call["action"].text() == "do");
  CHECK(call["caller"].text() == ran.result["run"].text());
  CHECK_FALSE(call["confined"].flag());
  CHECK_THAT(call["command"].text(), mentions(box.home + "/action"));
  CHECK(column(ledger(box, {"--type", "refusal"}), "run") == Words{ran.result["run"].text()});
  CHECK_THAT(box.ctl({"log", "--json"}).out, !mentions(secret));
}

}  // namespace
}  // namespace sbx::test
