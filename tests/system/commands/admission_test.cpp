#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

TEST_CASE("a declared command's paths are checked again after the question", "[promise-2]") {
  const bool swapped = GENERATE(false, true);
  Sandbox box;
  box.prepare("echo own > f; echo foreign > $OUTSIDE/f");
  const Words session = open_session(
      box, "t",
      box.policy(R"({"commands": {"declared": {"show": {"run": "cat {{files}}", "unsandboxed": "ask"}}}})"));
  Approver user(box);
  Child run = box.start_run_words(session + Words{"--declared", "show", "--value", "files=f"});
  const Json question = user.question();
  if (swapped) REQUIRE(box.run("ln -sf $OUTSIDE/f f", session).status == 0);
  REQUIRE(user.answer(question, "once") == "answered");
  const Finished ran = run.finish();
  CHECK(ran.out == (swapped ? "" : "own\n"));
  CHECK(ran.status == (swapped ? 125 : 0));
}

TEST_CASE("a yes for once is not shared with the same command in another directory", "[promise-5]") {
  Sandbox box;
  box.prepare("mkdir a b");
  const Words session = open_session(box, "t", box.policy(R"({"commands": {"ask": ["touch *"]}})"));
  Approver user(box);
  box.directory = box.workspace + "/a";
  Child first = box.start_run("touch x", session);
  await_waiting(first);
  box.directory = box.workspace + "/b";
  Child second = box.start_run("touch x", session);
  await_waiting(second);
  CHECK(user.decide("once")["cwd"].text() == box.workspace + "/a");
  CHECK(user.decide("deny")["cwd"].text() == box.workspace + "/b");
  CHECK(first.finish().status == 0);
  CHECK(second.finish().status == 126);
}

TEST_CASE("a run that left the sandbox unasked ends when the policy begins to ask", "[promise-5]") {
  Sandbox box;
  const Words policy = box.policy(R"({"commands": {"unsandboxed": "allow"}})");
  const Words session = open_session(box, "t", policy);
  Child run =
      box.start_run("echo up; exec sleep 600", session + Words{"--unsandboxed", "--reason", "to try"});
  REQUIRE(run.read_line() == "up");
  CHECK(administer(box, {"policy", "reload"})["sessions"][0]["endedRuns"].size() == 0);
  write_file(policy.back(), R"({"commands": {"unsandboxed": "ask"}})");
  CHECK(administer(box, {"policy", "reload"})["sessions"][0]["endedRuns"].size() == 1);
  CHECK(run.finish().outcome() == "cancelled");
}

TEST_CASE("a value with a secret's name reaches its command and not the ledger") {
  Sandbox box;
  const Words session = open_session(
      box, "t", box.policy(R"({"commands": {"declared": {"say": "echo {{password}} {{text}}"}}})"));
  const Words values{"--declared", "say", "--value", "password=hunter2", "--value", "text=plain"};
  CHECK(box.start_run_words(session + values).finish().out == "hunter2 plain\n");
  CHECK(column(ledger(box, {"--type", "run"}), "command") == Words{"echo '***' 'plain'"});
}

}  // namespace

}  // namespace sbx::test
