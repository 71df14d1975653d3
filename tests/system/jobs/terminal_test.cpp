#include "tests/support/terminal.hpp"

#include <chrono>
#include <csignal>
#include <thread>

#include "policy/text.hpp"
#include "tests/support/approver.hpp"
#include "tests/support/jobs.hpp"

namespace sbx::test {
namespace {

struct AtATerminal {
  Child start(const std::string& text, const std::string& options = "") {
    return terminal.start(box, "sbxctl run --tty " + options + " -c " + shell_word(text));
  }

  Sandbox box;
  Terminal terminal;
};

TEST_CASE_METHOD(AtATerminal, "the user's terminal is put back however the run ends", "[promise-6]") {
  const auto [how, status] = GENERATE(table<std::string, int>(
      {{"exit", 0}, {"SIGTERM", 128 + SIGTERM}, {"SIGKILL", 128 + SIGKILL}, {"crash", 125}}));
  CAPTURE(how);
  Child run = start(R"(echo $$ > pid; stty raw; printf '\e[?1049h\e[?25l\e[?1000;1006hready'; head -c 1)");
  terminal.read_until("ready");
  CHECK_FALSE(terminal.is_cooked());
  const pid_t command = std::stoi(read_file(box.workspace + "/pid"));
  if (how == "exit") terminal.type("x");
  if (how == "SIGTERM") run.signal(SIGTERM);
  if (how == "SIGKILL") run.signal(SIGKILL);
  if (how == "crash") kill_daemon(box);
  CHECK(run.finish().status == status);
  CHECK_THAT(terminal.read_until("\x1b[?1049l"),
             mentions("\x1b[?25h") && mentions("\x1b[?1000l") && mentions("\x1b[?1006l"));
  CHECK(eventually([&] { return terminal.is_cooked(); }));
  CHECK(eventually([&] { return !is_alive(command); }));
}

TEST_CASE_METHOD(AtATerminal, "the user's terminal is put back after a time-out", "[promise-6]") {
  CHECK(start("stty raw; sleep 600", "--timeout 0.2").finish().status == 124);
  CHECK(terminal.is_cooked());
}

TEST_CASE_METHOD(AtATerminal, "closing the user's terminal ends a run on it", "[promise-6]") {
  Child run = start("echo $$ > pid; echo ready; exec sleep 600");
  terminal.read_until("ready\r\n");
  terminal.hang_up();
  CHECK(run.finish().status == 128 + SIGHUP);
  CHECK_FALSE(is_alive(std::stoi(read_file(box.workspace + "/pid"))));
}

TEST_CASE_METHOD(AtATerminal, "the terminal's answer to a command does not reach the user's shell",
                 "[promise-2]") {
  const std::string text = shell_word(R"(printf '\e[6n'; )" + until_let_go());
  const auto [command, left] =
      GENERATE_COPY(table<std::string, std::string>({{"sbxctl run --tty -c " + text, ""},
                                                     {"sbxctl run --tty -c " + text + " < /dev/null", ""},
                                                     {"bash -c " + text, "\x1b[1;1R"}}));
  CAPTURE(command);
  Child run = terminal.start(box, command);
  terminal.read_until("\x1b[6n");
  terminal.type("\x1b[1;1R");
  terminal.read_until("[1;1R");
  let_go(box);
  CHECK(run.finish().status == 0);
  CHECK(terminal.unread() == left);
}

TEST_CASE_METHOD(AtATerminal, "with --ask, the answer's key is not the command's", "[promise-5]") {
  Child run = start("echo hi > $OUTSIDE/note; echo ready; read -r word; echo got $word.", "--ask");
  terminal.read_until("Enter denies: ");
  // Only a key that follows a silence counts.
  for (int round = 0; round < 20 && !exists(box.outside + "/note"); ++round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(700));
    if (administer(box, {"status"})["questions"].integer() != 0) terminal.type("o");
  }
  terminal.read_until("ready\r\n");
  CHECK_FALSE(terminal.is_cooked());
  terminal.type("this\r");
  CHECK_THAT(terminal.read_until("."), mentions("got this."));
  CHECK(run.finish().status == 0);
  CHECK(read_file(box.outside + "/note") == "hi\n");
  CHECK(terminal.is_cooked());
}

}  // namespace
}  // namespace sbx::test
