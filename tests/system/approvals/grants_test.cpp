#include <csignal>

#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

constexpr const char* write_note = "echo hi > $OUTSIDE/note";

/// A running command that makes one call each time that it is asked to.
class Prober {
 public:
  Prober(Sandbox& box, const std::string& python, const Words& options)
      : run_(box.start_run(act("for line in sys.stdin:\n  try: " + python +
                               "; print('ok')\n  except PermissionError: print('refused')"),
                           options)) {}

  bool succeeds() {
    run_.write_line("");
    return run_.read_line() == "ok";
  }

 private:
  Child run_;
};

TEST_CASE("a grant and its revocation reach a running command before sbxctl returns", "[promise-5]") {
  Sandbox box;
  const Words session = open_session(box, "app");
  Prober write(box, "open(OUTSIDE + '/note', 'w')", session);
  CHECK_FALSE(write.succeeds());
  for (int round = 0; round < 5; ++round) {
    const std::string id = administer(box, Words{"allow", "write", box.outside} + session)["id"].text();
    CHECK(write.succeeds());
    CHECK(column(grants(box), "id") == Words{id});
    administer(box, {"revoke", id});
    CHECK_FALSE(write.succeeds());
    CHECK(box.ctl({"revoke", id}).status == 2);
  }
}

TEST_CASE("a denial reaches a running command before sbxctl returns", "[promise-2][promise-5]") {
  const auto [access, call] = GENERATE(table<std::string, std::string>(
      {{"write", "open('data/file', 'a')"}, {"delete", "open('data/new', 'w'); os.unlink('data/new')"}}));
  CAPTURE(call);
  Sandbox box;
  box.prepare("mkdir data; touch data/file");
  const Words session = open_session(box, "app");
  Prober prober(box, call, session);
  CHECK(prober.succeeds());
  const Json denial = administer(box, Words{"deny", access, "data"} + session);
  CHECK(denial["endedRuns"].size() == 0);
  CHECK_FALSE(prober.succeeds());
  administer(box, {"revoke", denial["id"].text()});
  CHECK(prober.succeeds());
}

TEST_CASE("a run that cannot be narrowed is ended, and sbxctl names it", "[promise-1]") {
  Sandbox box;
  const Words session = open_session(box, "app");
  Child run = box.start_run("echo $$; read; touch kept", session);
  const pid_t command = std::stoi(run.read_line());
  const std::string id = administer(box, {"session", "show", "app"})["runs"][0]["run"].text();
  // A stopped warden confirms nothing.
  REQUIRE(::kill(living_children(box.daemon()).at(0), SIGSTOP) == 0);
  const Finished denied = box.ctl(Words{"deny", "write", "kept"} + session);
  CHECK(denied.status == 0);
  CHECK_THAT(denied.err, mentions("The run " + id + " could not be put under the new policy"));
  CHECK(run.finish("\n").status != 0);
  CHECK(eventually([&] { return !is_alive(command); }));
  CHECK_FALSE(exists(box.workspace + "/kept"));
}

TEST_CASE("a grant for a time ends by itself, also for a running command", "[promise-5]") {
  const Words span = GENERATE(Words{}, Words{"--always"});
  Sandbox box;
  const Words session = open_session(box, "app");
  const Words allow = Words{"allow", "write", box.outside} + session + span;
  Prober write(box, "open(OUTSIDE + '/note', 'w')", session);
  const std::string lasting = administer(box, allow + Words{"--for", "1h"})["id"].text();
  CHECK(write.succeeds());
  administer(box, allow + Words{"--for", "1s"});
  administer(box, {"revoke", lasting});
  CHECK(eventually([&] { return !write.succeeds(); }));
  CHECK(grants(box).empty());
  CHECK_THAT(box.ctl({"log"}).out, mentions("expired by time-out"));
  for (const char* junk : {"soon", "0s", "-1m"}) CHECK(box.ctl(allow + Words{"--for", junk}).status == 2);
}

TEST_CASE("a session's grants end with it", "[promise-5]") {
  Sandbox box;
  const Words session = open_session(box, "app");
  administer(box, Words{"allow", "write", box.outside} + session);
  CHECK(box.run(write_note, session).status == 0);
  administer(box, {"session", "close", "app"});
  CHECK(box.ctl(Words{"allow", "write", box.outside} + session).status == 2);
  CHECK(box.run(write_note, session).verdict() == "denied");
}

TEST_CASE("no grant opens what protects sbx", "[promise-2]") {
  Sandbox box;
  for (const std::string& target : {box.home + "/.config/sbx", box.home + "/.local/state/sbx", box.runtime})
    CHECK(box.ctl({"allow", "write", target}).status == 1);
  CHECK(grants(box).empty());
  administer(box, {"allow", "write", box.home});
  CHECK(box.run("touch ~/note").status == 0);
  CHECK(approvals(box.run("cat ~/.local/state/sbx/ledger.db")) == Words{"never"});
}

TEST_CASE("an always holds in the repository's other work trees, and after a crash", "[promise-5]") {
  Sandbox box;
  box.prepare(R"(git -c user.name=u -c user.email=u@example.org commit -q --allow-empty -m first
                 git worktree add -q ../second; git clone -q . ../clone)");
  Approver user(box);
  Child run = box.start_run(write_note);
  user.decide("always");
  kill_daemon(box);
  run.finish();
  CHECK(box.run(write_note).status == 0);
  box.directory = box.root + "/clone";
  CHECK(box.run(write_note).verdict() == "denied");
  box.directory = box.root + "/second";
  CHECK(box.run(write_note).status == 0);
  administer(box, {"revoke", grants(box).at(0)["id"].text()});
  kill_daemon(box);
  CHECK(box.run(write_note).verdict() == "denied");
}

TEST_CASE("a violation's suggestion, run by a shell, grants that folder and no other", "[promise-5]") {
  const std::string name = GENERATE("two words", "it's", "a\"b", "*", "[ab]?", "line\nbreak",
                                    "$(touch run)`x`", "back\\slash", "{a,b}", "\xff\x1b'\\");
  Sandbox box;
  const std::string parent = GENERATE(true, false) ? box.home : box.outside;
  CAPTURE(name, parent);
  box.environment["FOLDER"] = parent + "/" + name;
  box.environment["OTHER"] = parent + "/ax";
  box.prepare(R"(mkdir "$FOLDER" "$OTHER")");
  const std::string text = R"(touch "$FOLDER/file")";
  const std::string suggestion = box.run(text).result["violations"][0]["suggestion"].text();
  CHECK_THAT(suggestion, !mentions("\n") && !mentions("\x1b"));
  box.prepare(suggestion);
  CHECK(column(grants(box), "target") == Words{parent + "/" + name});
  CHECK(box.run(text).status == 0);
  CHECK(box.run(R"(touch "$OTHER/file")").verdict() == "denied");
  CHECK_FALSE(exists(box.workspace + "/run"));
}

TEST_CASE("a change withdraws the open question, and a late answer grants nothing", "[promise-5]") {
  Sandbox box;
  const Words session = open_session(box, "app");
  Approver user(box);
  Child run = box.start_run(write_note, session);
  const Json stale = user.question();
  administer(box, Words{"deny", "write", "unrelated"} + session);
  CHECK(user.withdrawal_of(stale) == "stale-policy");
  const Json fresh = user.question();
  CHECK(fresh["id"].text() != stale["id"].text());
  CHECK(fresh["policy"].text() != stale["policy"].text());
  CHECK(user.answer(stale, "always") == "stale-policy");
  CHECK(column(grants(box), "effect") == Words{"deny"});
  CHECK_FALSE(exists(box.outside + "/note"));
  CHECK(user.answer(fresh, "once") == "answered");
  CHECK(run.finish().verdict() == "clean");
  CHECK(column(ledger(box, {"--type", "question"}), "answer") == Words{"stale-policy", "once"});
}

TEST_CASE("a held call that a change allows goes on without an answer") {
  Sandbox box;
  Approver user(box);
  Child run = box.start_run(write_note);
  const Json question = user.question();
  administer(box, {"allow", "write", box.outside});
  CHECK(user.withdrawal_of(question) == "stale-policy");
  CHECK(run.finish().verdict() == "clean");
}

TEST_CASE("a once grant is void after a change, even one that is undone", "[promise-5]") {
  Sandbox box;
  const Words session = open_session(box, "app");
  Approver user(box);
  Child run = box.start_run("touch $OUTSIDE/one && echo made; read; touch $OUTSIDE/two", session);
  const Json first = user.decide("once");
  REQUIRE(run.read_line() == "made");
  administer(box, {"revoke", administer(box, Words{"deny", "write", "unrelated"} + session)["id"].text()});
  run.write_line("");
  CHECK(user.decide("deny")["policy"].text() != first["policy"].text());
  CHECK(run.finish().refusals() == Words{"write " + box.outside + "/two"});
}

TEST_CASE("a live session's profile can be switched both ways", "[promise-5]") {
  Sandbox box;
  const Words session = open_session(box, "app");
  Prober write(box, "open('file', 'w')", session);
  CHECK(write.succeeds());
  administer(box, Words{"session", "profile", "read-only"} + session);
  CHECK_FALSE(write.succeeds());
  CHECK(box.ctl(Words{"session", "profile", "absent"} + session).status == 2);
  CHECK_FALSE(write.succeeds());
  administer(box, Words{"session", "profile", "workspace"} + session);
  CHECK(write.succeeds());
}

TEST_CASE("a reload applies the files, and a broken one keeps the old policy", "[promise-1]") {
  Sandbox box;
  const std::string file = box.home + "/.config/sbx/policy.json";
  const Words session = open_session(box, "app");
  Prober write(box, "open('file', 'w')", session);
  CHECK(write.succeeds());
  write_file(file, R"({"filesystem": {"denyWrite": ["file"]}})");
  const Json reloaded = administer(box, {"policy", "reload"})["sessions"][0];
  CHECK_FALSE(write.succeeds());

  write_file(file, R"({"filesystem": {"denyWrit": []}})");
  const Finished broken = box.ctl({"policy", "reload"});
  CHECK(broken.status == 2);
  CHECK_THAT(broken.err, mentions("keeps its old policy") && mentions("policy.json") && mentions("denyWrit"));
  CHECK_FALSE(write.succeeds());
  CHECK(administer(box, {"session", "show", "app"})["policy"].text() == reloaded["policy"].text());

  write_file(file, "{}");
  administer(box, {"policy", "reload"});
  CHECK(write.succeeds());
}

}  // namespace
}  // namespace sbx::test
