#include <csignal>

#include "tests/support/commands.hpp"

namespace sbx::test {
namespace {

constexpr const char* patient = R"("guardTimeout": 600)";
constexpr const char* await_go = "until [ -e ~/go ]; do sleep 0.05; done; ";

Words guarded_by(Sandbox& box, const std::string& text, const std::string& keys = patient) {
  return open_with_commands(box, keys + R"(, "guard": )" + advisor(box, "guard", text));
}

/// The guard's one entry in the ledger, which may follow the run's.
Json opinion(Sandbox& box) {
  std::vector<Json> entries;
  REQUIRE(eventually([&] { return !(entries = ledger(box, {"--type", "guard"})).empty(); }));
  CHECK(entries.size() == 1);
  return entries.front();
}

TEST_CASE("a guard sees a command before it starts, and may let it pass") {
  Sandbox box;
  const Finished ran = box.run("cat ~/guard.asked", guarded_by(box, "echo allow"));
  CHECK(ran.err.empty());
  CHECK(ran.json()["command"].text() == "cat ~/guard.asked");
  CHECK(ran.json()["cwd"].text() == box.workspace);
  CHECK(ran.json()["session"].text() == "app");
  CHECK(ran.json()["run"].text() == ran.result["run"].text());
  CHECK_FALSE(ran.json()["unsandboxed"].flag());
  CHECK(opinion(box)["opinion"].text() == "allow");
}

TEST_CASE("a guard's no stands, even against a grant", "[promise-1]") {
  Sandbox box;
  const Words session = guarded_by(box, "grep -q risky ~/guard.asked && echo deny too risky || echo allow");
  administer(box, Words{"allow", "command", "touch risky"} + session);
  check_withheld(box.run("touch risky", session), "never", "the guard says deny: too risky");
  CHECK_FALSE(exists(box.workspace + "/risky"));
  CHECK(opinion(box)["outcome"].text() == "refused");
  CHECK(box.run("touch fine", session).status == 0);
}

TEST_CASE("a guard cannot loosen the rules", "[promise-5]") {
  Sandbox box;
  const Words session =
      guarded_by(box, "echo allow", R"("guardTimeout": 600, "mode": "gated", "unsandboxed": "ask",
                                                         "allow": ["echo *"], "ask": ["touch *"])");
  check_withheld(box.run("mkdir made", session), "not-asked");
  check_withheld(box.run("touch made", session), "no-approver");
  check_withheld(box.run("echo hi", session + Words{"--unsandboxed", "--reason", "to try"}), "no-approver");
  CHECK(box.run("echo hi", session).status == 0);
}

TEST_CASE("a guard that asks or fails means a question for this one run", "[promise-1][promise-5]") {
  const auto [text, why] = GENERATE(table<std::string, std::string>({
      {"echo ask looks odd", "the guard says ask: looks odd"},
      {"echo allow; exit 1", "the guard failed"},
      {"echo allow; kill -KILL $$", "the guard failed"},
      {"echo allowed", "the guard failed"},
      {"true", "the guard failed"},
  }));
  CAPTURE(text);
  Sandbox box;
  const Words session = guarded_by(box, text);
  check_withheld(box.run("touch made", session), "no-approver", why);
  Approver user(box);
  Child run = box.start_run("touch made", session);
  const Json question = user.question();
  CHECK_THAT(question["rule"].text(), mentions(why));
  CHECK(question["choices"].dump() == R"(["deny","once"])");
  CHECK_FALSE(exists(box.workspace + "/made"));
  CHECK(user.answer(question, "once") == "answered");
  CHECK(run.finish().status == 0);
}

TEST_CASE("a silent guard is ended, and the person is asked", "[promise-1][promise-6]") {
  Sandbox box;
  const Words session = guarded_by(box, "exec sleep 1000", R"("guardTimeout": 0.2)");
  Approver user(box);
  Child run = box.start_run("touch made", session);
  CHECK_THAT(user.decide("once")["rule"].text(), mentions("did not answer in time"));
  CHECK(run.finish().status == 0);
  CHECK(opinion(box)["opinion"].text() == "failed");
}

TEST_CASE("Ctrl-C ends a run that waits for its guard, and the guard", "[promise-6]") {
  Sandbox box;
  Child run =
      box.start_run("touch made", guarded_by(box, "echo $$ > ~/new; mv ~/new ~/pid; exec sleep 1000"));
  REQUIRE(eventually([&] { return exists(box.home + "/pid"); }));
  run.signal(SIGINT);
  CHECK(run.finish().status == 128 + SIGINT);
  CHECK(eventually([&] { return !is_alive(std::stoi(read_file(box.home + "/pid"))); }));
  CHECK_FALSE(exists(box.workspace + "/made"));
}

TEST_CASE("a deny rule that comes while the guard thinks is heeded", "[promise-5]") {
  Sandbox box;
  const Words session = guarded_by(box, std::string(await_go) + "echo allow");
  Child run = box.start_run("touch made", session);
  REQUIRE(eventually([&] { return exists(box.home + "/guard.asked"); }));
  const Json denial = administer(box, Words{"deny", "command", "touch *"} + session);
  box.prepare("touch ~/go");
  check_withheld(run.finish(), "never");
  administer(box, {"revoke", denial["id"].text()});
  CHECK(box.run("touch made", session).status == 0);
}

TEST_CASE("a shadow guard delays nothing, and its opinion is recorded beside the outcome") {
  const auto [text, said] =
      GENERATE(table<std::string, std::string>({{"echo deny", "deny"}, {"exit 1", "failed"}}));
  Sandbox box;
  const Words session = guarded_by(box, await_go + text, R"("guardTimeout": 600, "guardMode": "shadow")");
  const Finished ran = box.run("echo hi; exit 3", session);
  CHECK(ran.out == "hi\n");
  CHECK(ran.err.empty());
  box.prepare("touch ~/go");
  const Json entry = opinion(box);
  CHECK(entry["run"].text() == ran.result["run"].text());
  CHECK(entry["mode"].text() == "shadow");
  CHECK(entry["opinion"].text() == said);
  CHECK(entry["outcome"].text() == "exited");
  CHECK(entry["exitCode"].integer() == 3);
  CHECK_THAT(box.ctl({"log", "--type", "guard"}).out, mentions(said + " (shadow"));
}

TEST_CASE("a shadow guard that still thinks does not hold up the daemon's end", "[promise-6]") {
  Sandbox box;
  const Words session = guarded_by(box, "echo $$ > ~/new; mv ~/new ~/pid; exec sleep 1000",
                                   R"("guardTimeout": 600, "guardMode": "shadow")");
  CHECK(box.run("true", session).status == 0);
  REQUIRE(eventually([&] { return exists(box.home + "/pid"); }));
  CHECK(box.ctl({"shutdown", "--force"}).status == 0);
  CHECK(eventually([&] { return !is_alive(std::stoi(read_file(box.home + "/pid"))); }));
}

TEST_CASE("commands can never rewrite the guard", "[promise-1][promise-5]") {
  Sandbox box;
  const Words session = guarded_by(box, "echo allow");
  box.prepare("cp ~/guard own");
  const Finished ran = box.run("true", box.policy(commands_policy(R"("guard": ["./own"])")));
  CHECK(ran.status == 125);
  CHECK_THAT(ran.err, mentions("commands.guard") && mentions("could rewrite"));

  administer(box, Words{"allow", "write", box.home} + session);
  const Finished touched = box.run("touch ~/note ~/guard", session);
  CHECK(touched.refusals() == Words{"write " + box.home + "/guard"});
  CHECK(approvals(touched) == Words{"never"});
}

}  // namespace
}  // namespace sbx::test
