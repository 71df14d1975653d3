// What the user has taken away stays taken away.

#include <algorithm>
#include <csignal>
#include <random>
#include <set>

#include "policy/text.hpp"
#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/jobs.hpp"

namespace sbx::test {

namespace {

struct Restricted {
  Restricted() { box.prepare("echo a | tee a b c"); }
  void restart(bool crashes) { crashes ? kill_daemon(box) : box.prepare("sbxctl shutdown --force"); }
  bool can(const std::string& text, const Words& options = {}) {
    const Finished ran = box.run(text, options);
    CAPTURE(text, ran.err);
    REQUIRE(ran.status != 125);
    return ran.status == 0;
  }
  void set_policy(const std::string& text) const { write_file(box.home + "/.config/sbx/policy.json", text); }

  Sandbox box;
};

TEST_CASE_METHOD(Restricted, "a named session is remembered until it is closed", "[promise-1]") {
  const Words parent = open_session(box, "app", box.policy(R"({"filesystem": {"denyRead": ["a"]}})"));
  const Words child = open_session(
      box, "sub", Words{"--parent", "app"} + box.policy(R"({"filesystem": {"denyRead": ["b"]}})"));
  administer(box, Words{"session", "profile", "read-only"} + parent);
  administer(box, Words{"deny", "read", "c"} + parent);
  administer(box, Words{"allow", "write", box.outside} + parent);
  restart(GENERATE(false, true));
  CHECK_THAT(box.ctl({"session", "list"}).out, mentions("app, sub"));
  box.directory = box.outside;
  for (const char* name : {"a", "b", "c"}) CHECK_FALSE(can("cat " + box.workspace + "/" + name, child));
  CHECK(can("cat " + box.workspace + "/b", parent));
  CHECK_FALSE(can("touch $OUTSIDE/f || touch " + box.workspace + "/f", parent));
  CHECK(administer(box, Words{"session", "show"} + parent)["workspace"].text() == box.workspace);
  box.directory = box.workspace;
  restart(false);
  administer(box, Words{"session", "close"} + parent);
  restart(false);
  CHECK(can("cat a b c && touch f", parent));
  CHECK(can("cat a b c && touch f", child));
}

TEST_CASE_METHOD(Restricted, "a session that cannot be restored is an error", "[promise-1]") {
  const Words policy = box.policy("{}");
  const Words session = open_session(box, "app", policy);
  restart(false);
  box.prepare(GENERATE(true, false) ? "rm " + policy[1] : "echo x > ~/.local/state/sbx/sessions/app");
  const Finished ran = box.run("touch ran", session);
  CHECK(ran.status == 125);
  CHECK_THAT(ran.err, mentions("sbxctl session close app"));
  box.prepare("sbxctl session close app");
  CHECK(can("touch ran", session));
}

TEST_CASE_METHOD(Restricted,
                 "a denial without a session's name holds in the whole workspace, until that is closed",
                 "[promise-1]") {
  administer(box, {"deny", "read", "a"});
  restart(true);
  for (const Words& options : {Words{}, Words{"--profile", "read-only"}, Words{"--session", "named"}})
    CHECK_FALSE(can("cat a", options));
  box.prepare("sbxctl session close");
  CHECK(can("cat a", {"--session", "named"}));
}

TEST_CASE_METHOD(Restricted, "check agrees with a run on a denial that was taken back", "[promise-4]") {
  administer(box, {"deny", "read", "a"});
  administer(box, {"allow", "read", "a", "--always"});
  restart(false);
  CHECK(box.ctl({"check", "read", "a"}).status == 0);
  CHECK(can("cat a"));
}

TEST_CASE_METHOD(Restricted, "a named session follows what an edit takes away, and not what it gives",
                 "[promise-1]") {
  box.prepare("mkdir $OUTSIDE/{old,kept,new}");
  set_policy(R"({"filesystem": {"denyRead": ["a"], "allowWrite": ["$OUTSIDE/old", "$OUTSIDE/kept"]}})");
  const Words session = open_session(box, "app");
  set_policy(R"({"filesystem": {"denyRead": ["b"], "allowWrite": ["$OUTSIDE/kept", "$OUTSIDE/new"]}})");
  for (const char* text : {"cat a", "cat b", "touch $OUTSIDE/old/f", "touch $OUTSIDE/new/f"})
    CHECK_FALSE(can(text, session));
  CHECK(can("touch $OUTSIDE/kept/f", session));
  box.prepare("sbxctl policy reload");
  CHECK(can("cat a && touch $OUTSIDE/new/f", session));
  set_policy(R"({"extends": "read-only"})");
  CHECK_FALSE(can("touch f", session));
  box.prepare("rm ~/.config/sbx/policy.json");
  CHECK_FALSE(can("touch f", session));
}

TEST_CASE_METHOD(Restricted, "a denial for always follows its repository", "[promise-1]") {
  box.prepare(
      "mkdir ~/one; cd ~/one; git init -q; echo a | tee a b; git add .; git -c user.name=n -c "
      "user.email=n@example.test commit -qm a;"
      "git worktree add -q ~/tree; sbxctl deny read a --always");
  box.directory = box.home + "/tree";
  CHECK_FALSE(can("cat a"));
  box.directory = box.home + "/one";
  CHECK_FALSE(can("cat ~/tree/a"));
  box.prepare("mv ~/one ~/renamed");
  box.directory = box.home + "/renamed";
  restart(true);
  CHECK_FALSE(can("cat a"));
  CHECK(can("cat b"));
}

TEST_CASE_METHOD(Restricted, "a daemon with another state folder does not run without the denials",
                 "[promise-1]") {
  const bool saved_elsewhere = GENERATE(false, true);
  const auto use_other = [&](bool other) {
    box.environment["XDG_STATE_HOME"] = other ? box.home + "/other" : "";
  };
  use_other(saved_elsewhere);
  const std::string id = administer(box, {"deny", "read", "a", "--always"})["id"].text();
  restart(false);
  use_other(!saved_elsewhere);
  const Finished ran = box.run("cat a");
  CHECK(ran.status == 125);
  CHECK_THAT(ran.err, mentions("XDG_STATE_HOME="));
  restart(false);
  use_other(saved_elsewhere);
  administer(box, {"revoke", id});
  restart(false);
  use_other(!saved_elsewhere);
  CHECK(can("cat a"));
}

TEST_CASE_METHOD(Restricted, "a configuration folder that is a broken link is an error", "[promise-1]") {
  box.prepare(GENERATE("mkdir -p ~/.config; ln -s ~/moved ~/.config/sbx", "ln -s ~/moved ~/.config",
                       "ln -s ~/moved .sbx"));
  CHECK_THAT(box.run("touch ran").err, mentions("is a broken link"));
  box.prepare("test ! -e ran; mkdir ~/moved");
  CHECK(can("touch ran"));
}

TEST_CASE_METHOD(Restricted, "nothing overrides a locked denial", "[promise-5]") {
  const std::string denials = R"({"filesystem": {"denyRead": ["a"]}, "network": {"mode": "off"}})";
  const Words wider = box.policy(
      R"({"filesystem": {"allowRead": ["a"]}, "network": {"mode": "open"}, "commands": {"unsandboxed": "allow"}})");
  set_policy(denials);
  CHECK(can("cat a", wider));
  set_policy(R"({"locked": )" + denials + "}");
  CHECK_FALSE(can("cat a", wider));
  CHECK(box.run("cat a", wider + Words{"--unsandboxed"}).out.empty());
  CHECK(administer(box, Words{"policy", "show"} + wider)["network"]["mode"].text() == "off");
  CHECK_THAT(box.ctl({"allow", "read", "a"}).err, mentions("cannot be granted"));
  CHECK_THAT(box.ctl({"policy", "show"}).out, mentions("locked"));
  set_policy(R"({"locked": {"filesystem": {"allowWrite": ["/srv"]}}})");
  CHECK_THAT(box.run("true").err, mentions("holds only denials"));
}

TEST_CASE_METHOD(Restricted, "root's policy only narrows, and is locked", "[promise-5]") {
  write_file(box.outside + "/etc/sbx/policy.json",
             R"({"filesystem": {"denyRead": ["a"], "allowWrite": ["$OUTSIDE"]}})");
  box.prepare("cp /etc/{passwd,group,ld.so.cache} $OUTSIDE/etc");
  if (box.bare("unshare -Urm mount --bind $OUTSIDE/etc /etc").status != 0)
    return skip("no user namespace in which to be root");
  const Finished ran = box.bare(R"(unshare -Urm bash -c 'mount --bind $OUTSIDE/etc /etc
    sbxctl run -c "cat b; cat a; touch $OUTSIDE/f"; sbxctl allow read a; sbxctl policy show >&2; sbxctl shutdown >&2')");
  CHECK(ran.out == "a\n");
  CHECK_FALSE(exists(box.outside + "/f"));
  CHECK_THAT(ran.err, mentions("cannot be granted") && mentions("/etc/sbx/policy.json only narrows"));
}

TEST_CASE_METHOD(Restricted, "a new daemon ends what a dead or displaced one left running", "[promise-6]") {
  const std::string job = start_job(box, "trap '' TERM HUP; ulimit -x 5; echo $$ $PPID; exec sleep 600");
  const Words ids = split(trim(await_line(box, job, "^[0-9]+ ")), ' ');
  const pid_t command = std::stoi(ids[0]);
  const pid_t old = box.daemon();
  SECTION("it died together with its warden") {
    ::kill(old, SIGSTOP);
    ::kill(std::stoi(ids[1]), SIGKILL);
    kill_daemon(old);
  }
  SECTION("its runtime directory was removed") { box.prepare("rm -r " + box.runtime); }
  SECTION("its runtime directory was removed, and the next has another") {
    box.prepare("rm -r " + box.runtime);
    box.environment["SBX_RUNTIME_DIR"] = box.root + "/run/other";
  }
  REQUIRE(is_alive(command));
  CHECK(can("true"));
  CHECK(eventually([&] { return !is_alive(command) && !is_alive(old); }));
  box.prepare("sbxctl shutdown");
}

TEST_CASE_METHOD(Restricted, "however the daemon is restarted, nothing is allowed that was refused before",
                 "[promise-1]") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  const auto pick = [&](const Words& choices) { return choices[random() % choices.size()]; };
  const Words sessions{"", "--session one", "--session two", "--session sub"};
  box.prepare("sbxctl session open one; sbxctl session open two; sbxctl session open sub --parent one");
  const auto allowed = [&] {
    std::set<std::string> found;
    for (const std::string& session : sessions) {
      const std::string text =
          "for f in a b c; do cat $f >&2 && echo read $f; touch $f && echo write $f; done";
      for (const std::string& act : split(box.bare("sbxctl run " + session + " -c '" + text + "'").out, '\n'))
        found.insert(session + " " + act);
    }
    return found;
  };
  const std::size_t at_first = allowed().size();
  for (int step = 0; step < 8; ++step) {
    const std::string change = pick({"deny", "deny", "allow"}) + pick({" read ", " write "}) +
                               pick({"a ", "b ", "c "}) + pick({"", "", "--always ", "--for 1h "});
    const std::string other =
        "session profile " + pick({"read-only", "workspace"}) + " --session " + pick({"one", "two"});
    box.bare("sbxctl " + pick({change + pick(sessions), change + pick(sessions), other}));
    const std::set<std::string> before = allowed();
    restart(random() % 2 == 0);
    CAPTURE(step);
    CHECK(std::ranges::includes(before, allowed()));
  }
  CHECK(allowed().size() < at_first);
}

TEST_CASE("what release 0.1.0 has stored opens whole") {
  Sandbox box;
  if (box.bare("unshare -Ucm true").status != 0) return skip("no user namespace for the stored paths");
  box.environment["TEXT"] = R"sh(
sbxctl log --type run --json | jq -r .run | head -1
sbxctl run -c 'cat by-policy by-grant; touch ~/granted/f ~/trusted/f && echo granted and trusted'
sbxctl run --session own --profile strict -c 'cat ~/note'
sbxctl run --profile codex -c 'cat "$CODEX_HOME/note"'
sbxctl undo r1 >&2 && ls && cat edited gone moved && sbxctl redo r1 >&2 && cat edited
mv ~/app ~/renamed; cd ~/renamed; sbxctl run -c 'cat by-grant || echo still denied')sh";
  const Finished used = box.bare("unshare -Ucm --keep-caps released-home use " + stage().tools +
                                 "/released-0.1.0.tar.gz \"$TEXT\"");
  CAPTURE(used.err);
  CHECK(used.out ==
        "r1\ngranted and "
        "trusted\nprivate\nlogin\nby-grant\nby-policy\nedited\ngone\nmoved\nold\nold\nold\nnew\nstill "
        "denied\n");
}

}  // namespace

}  // namespace sbx::test
