#include "policy/text.hpp"
#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/site.hpp"
#include "tests/support/tmux.hpp"

namespace sbx::test {
namespace {

TEST_CASE("top shows three sessions and answers their questions in turn", "[promise-5]") {
  Sandbox box;
  if (!has_programs(box, {"tmux"})) return;
  box.environment["NO_COLOR"] = "1";
  box.prepare("mkdir $OUTSIDE/{a,b,c}");
  Tmux tmux(box, "top", "sbxctl top");
  tmux.await("No session is open");
  Child first = box.start_run("touch $OUTSIDE/a/f", open_session(box, "claude-1"));
  tmux.await("[s] Allow for the session");
  Child second = box.start_run("touch $OUTSIDE/b/f", open_session(box, "codex-2"));
  await_waiting(second);
  Child third = box.start_run("touch $OUTSIDE/c/f", open_session(box, "pi-3"));
  tmux.await("3 sessions, 3 running, 3 questions");
  CHECK_THAT(tmux.screen(), mentions("work/pi-3") && mentions("outside/a/f"));

  tmux.press_until("s", "2 questions");
  CHECK(first.finish().status == 0);
  tmux.press_until("d", "1 question");
  CHECK(approvals(second.finish()) == Words{"refused"});
  tmux.press_until("e", "0 questions");
  CHECK(third.finish().status == 0);
  CHECK(grants(box).back()["repository"].text() == "*");
  tmux.press_until("q", "status 0");
}

TEST_CASE("top allows or silences what was refused before it started", "[promise-5]") {
  Sandbox box;
  if (!has_programs(box, {"tmux"})) return;
  box.prepare("mkdir $OUTSIDE/{a,b}");
  CHECK(box.run("touch $OUTSIDE/a/f").status == 1);
  CHECK(box.run("touch $OUTSIDE/b/f").status == 1);
  Tmux tmux(box, "top", "sbxctl top");
  tmux.await("-- Refused");
  tmux.command("send-keys Tab");
  tmux.await("A yes gives");
  tmux.press_until("x", "Silenced");
  tmux.command("send-keys Tab");
  tmux.await("A yes gives");
  tmux.press_until("s", "Allowed");
  tmux.await_gone("-- Refused");
  CHECK(box.run("touch $OUTSIDE/a/f").status == 0);
  // With top attached, a question would wait.
  CHECK(approvals(box.run("touch $OUTSIDE/b/f")) == Words{"refused"});
  tmux.await("exit 1");
  CHECK_THAT(tmux.screen(), !mentions("-- Refused"));
}

TEST_CASE("top shows a run's output as text and its hosts, and can kill and undo and redo it",
          "[promise-9]") {
  Sandbox box;
  if (!has_programs(box, {"tmux"})) return;
  const Site site(box);
  box.prepare("echo old > file");
  Tmux tmux(box, "top", "sbxctl top");
  tmux.await("No session is open");
  Child run = box.start_run(
      R"(echo new > file; curl -so /dev/null http://app.test:$PORT/; printf 'a\033[2Jb\n'; read)",
      site.policy());
  tmux.await("Hosts: app.test");
  tmux.await("\na\\x1b[2Jb");
  tmux.command("resize-window -x 40 -y 15");
  tmux.await("-- Sessions " + std::string(28, '-') + "\n");
  tmux.press_until("k", "cancelled");
  run.finish();
  tmux.press_until("Enter", "+new");
  tmux.press_until("u", "Undo is done");
  CHECK(read_file(box.workspace + "/file") == "old\n");
  tmux.press_until("r", "Redo is done");
  CHECK(read_file(box.workspace + "/file") == "new\n");
}

TEST_CASE("top says that it needs a terminal") {
  Sandbox box;
  const Finished ran = box.ctl({"top"});
  CHECK(ran.status == 2);
  CHECK_THAT(ran.err, mentions("needs a terminal"));
}

TEST_CASE("questions of three sessions open popups in the user's tmux, which no command can reach",
          "[promise-5]") {
  Sandbox box;
  if (!has_programs(box, {"tmux"})) return;
  box.prepare("mkdir $OUTSIDE/{a,b,c}");
  const Tmux users(box, "users", "echo at work; sleep 600");
  Tmux window(box, "window", "env -u TMUX tmux -S $OUTSIDE/users attach");
  window.await("at work");
  box.environment["TMUX"] = box.outside + "/users,1,0";
  CHECK(approvals(box.run("touch $OUTSIDE/a/f")) == Words{"no-approver"});

  const Words policy = box.policy(R"({"approvals": {"dialog": true}})");
  Child first = box.start_run("touch $OUTSIDE/a/f", open_session(box, "one", policy));
  window.await("never ask again");
  CHECK(box.run("tmux -S $OUTSIDE/users send-keys o").status != 0);
  Child second = box.start_run("touch $OUTSIDE/b/f", open_session(box, "two", policy));
  await_waiting(second);
  Child third = box.start_run("touch $OUTSIDE/c/f", open_session(box, "three", policy));
  await_waiting(third);
  window.press_until("o", "two in");
  CHECK(first.finish().status == 0);
  window.press_until("x", "three in");
  CHECK(approvals(second.finish()) == Words{"refused"});
  window.command("send-keys C-c");
  CHECK(approvals(third.finish()) == Words{"no-approver"});
  window.await_gone("sbx question");
  CHECK(approvals(box.run("touch $OUTSIDE/b/f", {"--session", "two"})) == Words{"refused"});
}

TEST_CASE("a question is a no at once where its dialog cannot open") {
  Sandbox box;
  box.environment["TMUX"] = box.outside + "/absent,1,0";
  CHECK(approvals(box.run("touch $OUTSIDE/f", box.policy(R"({"approvals": {"dialog": true}})"))) ==
        Words{"no-approver"});
}

}  // namespace
}  // namespace sbx::test
