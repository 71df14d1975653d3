#include <algorithm>
#include <csignal>

#include "policy/text.hpp"
#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/terminal.hpp"

namespace sbx::test {
namespace {

constexpr const char* write_note = "echo hi > $OUTSIDE/note";
constexpr const char* prompt = "Enter denies: ";

/// The screen's text with each continued row joined to the one above, so that no check depends on a path's
/// length.
std::string unwrapped(std::string screen) {
  for (const std::string& cut :
       {std::string("\x1b[1m"), std::string("\x1b[0m"), "\r\n" + std::string(15, ' ')}) {
    for (std::size_t at = screen.find(cut); at != std::string::npos; at = screen.find(cut, at))
      screen.erase(at, cut.size());
  }
  return screen;
}

struct AtTheDialog {
  AtTheDialog() { terminal.read_until("Waiting for questions"); }

  Sandbox box;
  Terminal terminal;
  Child dialog = terminal.start(box, "sbxctl approve");
};

TEST_CASE_METHOD(AtTheDialog, "the dialog shows what is asked and how many questions wait") {
  Child first = box.start_run(write_note, {"--session", "app"});
  CHECK_THAT(unwrapped(terminal.read_until(prompt)),
             mentions("app in " + box.workspace) && mentions(write_note) && mentions("bash") &&
                 mentions("write " + box.outside + "/note") && mentions("outside the writable roots") &&
                 mentions("deleting " + box.outside + " and anything below") && mentions("> [d] Deny") &&
                 mentions("No other question waits"));
  Child second = box.start_run(write_note, {"--session", "other"});
  CHECK_THAT(terminal.read_until(prompt), mentions("1 more question waits"));
}

TEST_CASE_METHOD(AtTheDialog, "one key answers, and Enter and Escape deny", "[promise-5]") {
  const auto [key, answer] = GENERATE(table<std::string, std::string>(
      {{"\r", "deny"}, {"\x1b", "deny"}, {"d", "deny"}, {"o", "once"}, {"s", "session"}, {"a", "always"}}));
  Child run = box.start_run(write_note);
  terminal.read_until(prompt);
  terminal.type(key);
  CHECK(run.finish().status == (answer == "deny" ? 1 : 0));
  CHECK(column(ledger(box, {"--type", "question"}), "answer") == Words{answer});
}

TEST_CASE_METHOD(AtTheDialog, "a key typed before the question appeared does not answer it", "[promise-5]") {
  terminal.type("a");
  Child run = box.start_run(write_note);
  terminal.read_until(prompt);
  terminal.type("\r");
  CHECK(approvals(run.finish()) == Words{"refused"});
  CHECK(grants(box).empty());
}

TEST_CASE_METHOD(AtTheDialog, "the dialog escapes control and direction characters", "[promise-5]") {
  const std::string reversal{'\xe2', '\x80', '\xae'};
  const std::string name = "a\x1b[2J\n\a" + reversal + "z";
  Child run = box.start_run_words({"touch", box.outside + "/" + name});
  const std::string screen = unwrapped(terminal.read_until(prompt));
  CHECK_THAT(screen,
             mentions(printable(name)) && !mentions("\x1b[2J") && !mentions("\a") && !mentions(reversal));
}

TEST_CASE_METHOD(AtTheDialog, "a long command stays clear of the labels", "[promise-5]") {
  Child run = box.start_run(std::string(write_note) + " # " + std::string(200, 'Q'));
  const Words rows = split(terminal.read_until(prompt), '\n');
  std::ptrdiff_t shown = 0;
  for (const std::string& row : rows) {
    if (row.find("QQQ") == std::string::npos) continue;
    shown += std::ranges::count(row, 'Q');
    CHECK(row.find('Q') >= 15);
    CHECK(row.find('\r') <= 80);
  }
  CHECK(shown > 190);
}

TEST_CASE_METHOD(AtTheDialog, "the dialog says when its question has gone") {
  Child run = box.start_run(write_note);
  terminal.read_until(prompt);
  SECTION("withdrawn") {
    run.signal(SIGTERM);
    terminal.read_until("Withdrawn: cancelled");
  }
  SECTION("answered by another approver") {
    Approver(box).decide("deny");
    terminal.read_until("Answered elsewhere");
  }
  CHECK(run.finish().status != 0);
}

TEST_CASE_METHOD(AtTheDialog, "the dialog restores the terminal however it ends", "[promise-6]") {
  Child run = box.start_run(write_note);
  terminal.read_until(prompt);
  CHECK_FALSE(terminal.is_cooked());
  SECTION("Ctrl-C") { terminal.type("\x03"); }
  SECTION("Ctrl-D") { terminal.type("\x04"); }
  SECTION("SIGTERM") { dialog.signal(SIGTERM); }
  SECTION("the daemon's death") { kill_daemon(box); }
  dialog.finish();
  CHECK(terminal.is_cooked());
  CHECK(run.finish().status != 0);
}

TEST_CASE("without a terminal the dialog names the other ways to ask") {
  Sandbox box;
  const Finished dialog = box.ctl({"approve"});
  CHECK(dialog.status == 2);
  CHECK_THAT(dialog.err, mentions("--desktop") && mentions("--json"));
  CHECK(box.run("touch file", {"--ask"}).status == 125);
  CHECK_FALSE(exists(box.workspace + "/file"));
}

TEST_CASE("run --ask asks on the caller's terminal, and the command does not get the key", "[promise-5]") {
  const std::string key = GENERATE("o", "\r");
  Sandbox box;
  Terminal terminal;
  Child run = terminal.start(
      box, "sbxctl run --ask -c 'touch $OUTSIDE/note; echo status=$?; read; echo got=$REPLY.'");
  terminal.read_until(prompt);
  terminal.type(key);
  terminal.read_until(key == "o" ? "status=0" : "status=1");
  CHECK(terminal.is_cooked());
  terminal.type("line\r");
  terminal.read_until("got=line.");
  CHECK(run.finish().status == 0);
}

TEST_CASE("run --ask offers a retry, or to let the agent adapt") {
  const std::string key = GENERATE("s", "l");
  Sandbox box;
  box.prepare("echo text > ~/.netrc");
  Terminal terminal;
  Child run = terminal.start(box, "sbxctl run --ask cat ~/.netrc");
  CHECK_THAT(terminal.read_until(prompt),
             mentions("Take care") && mentions("and retry") && mentions("adapt"));
  terminal.type(key);
  CHECK(run.finish().status == (key == "s" ? 0 : 1));
  CHECK(grants(box).size() == 1);
}

TEST_CASE("Ctrl-C at the question of run --ask ends the run and restores the terminal", "[promise-6]") {
  Sandbox box;
  Terminal terminal;
  Child run = terminal.start(box, "sbxctl run --ask touch $OUTSIDE/note");
  terminal.read_until(prompt);
  terminal.type("\x03");
  CHECK(run.finish().status == 128 + SIGINT);
  CHECK(terminal.is_cooked());
  CHECK_FALSE(exists(box.outside + "/note"));
}

}  // namespace
}  // namespace sbx::test
