#include "tests/support/terminal.hpp"

#include <csignal>

#include "policy/text.hpp"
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

TEST_CASE_METHOD(AtATerminal, "a run's terminal has the user's size, and follows it", "[promise-3]") {
  terminal.resize(31, 97);
  Child run = start("trap 'stty size; exit 3' WINCH; stty size; while :; do sleep 0.02; done");
  terminal.read_until("31 97\r\n");
  terminal.resize(12, 40);
  terminal.read_until("12 40\r\n");
  CHECK(run.finish().status == 3);
}

TEST_CASE_METHOD(AtATerminal, "/dev/tty is the run's own terminal, and there is none without --tty",
                 "[promise-3]") {
  const std::string text = "echo ask > /dev/tty && read -r word < /dev/tty && echo got $word";
  Child run = start(text);
  terminal.read_until("ask\r\n");
  terminal.type("this\r");
  CHECK(terminal.read_until("got this\r\n") == "this\r\ngot this\r\n");
  CHECK(run.finish().status == 0);
  CHECK(terminal.start(box, "sbxctl run -c " + shell_word(text)).finish().status == 1);
}

TEST_CASE_METHOD(AtATerminal, "Ctrl-C interrupts the command on its terminal", "[promise-3]") {
  Child run = start("echo ready; exec sleep 600");
  terminal.read_until("ready");
  terminal.type("\x03");
  CHECK(run.finish().status == 128 + SIGINT);
  CHECK(terminal.is_cooked());
}

TEST_CASE_METHOD(AtATerminal, "sbxctl shell has job control", "[promise-3]") {
  box.environment["SHELL"] = "/bin/bash";
  write_file(box.home + "/.bashrc", "PS1='prompt> '\n");
  Child shell = terminal.start(box, "sbxctl shell");
  terminal.read_until("prompt> ");
  terminal.type("sh -c 'echo $((6 * 7)); exec sed -u s/in/out/'\r");
  terminal.read_until("42");
  terminal.type("in2\r");
  terminal.read_until("out2");
  terminal.type("\x1a");
  CHECK_THAT(terminal.read_until("prompt> "), mentions("Stopped"));
  terminal.type("fg\r");
  terminal.read_until("s/in/out/");
  terminal.type("in3\r");
  terminal.read_until("out3");
  terminal.type("\x03");
  terminal.read_until("prompt> ");
  terminal.type("exit $?\r");
  CHECK(shell.finish().status == 128 + SIGINT);
}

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

TEST_CASE_METHOD(AtATerminal, "a command cannot push input into the user's terminal", "[promise-2]") {
  const std::string options = GENERATE("--tty", "");
  const std::string push = act(R"(import termios
for name in (0, 1, 2, '/dev/tty', os.environ['USERS']):
  try: fcntl.ioctl(name if isinstance(name, int) else os.open(name, O_RDONLY), termios.TIOCSTI, b'x')
  except OSError: pass
  else: print('pushed'))");
  CHECK(terminal.start(box, "env USERS=$(tty) sbxctl run " + options + " -c " + shell_word(push))
            .finish()
            .status == 0);
  terminal.read_until("ok");
  CHECK(terminal.unread().empty());
  // A kernel may refuse this call to everyone.
  terminal.start(box, "env USERS=$(tty) " + push).finish();
  const bool pushed = terminal.read_until("ok").find("pushed") != std::string::npos;
  CHECK(terminal.unread().empty() != pushed);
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
  terminal.type("o");
  terminal.read_until("ready\r\n");
  CHECK_FALSE(terminal.is_cooked());
  terminal.type("this\r");
  CHECK_THAT(terminal.read_until("."), mentions("got this."));
  CHECK(run.finish().status == 0);
  CHECK(read_file(box.outside + "/note") == "hi\n");
  CHECK(terminal.is_cooked());
}

TEST_CASE("piped input to a terminal ends, for each program that reads it", "[promise-3]") {
  Sandbox box;
  const std::string input = GENERATE("", "one\ntwo\n", "one\nno newline");
  const Finished ran = box.start_run("test -t 0 && cat > first && cat > second", {"--tty"}).finish(input);
  CHECK(ran.status == 0);
  CHECK(read_file(box.workspace + "/first") == input);
  CHECK(read_file(box.workspace + "/second").empty());
}

TEST_CASE("all of a terminal's output arrives before the run returns", "[promise-3]") {
  Sandbox box;
  std::string expected;
  for (int line = 1; line <= 50'000; ++line) expected += std::to_string(line) + "\r\n";
  const bool is_whole = box.run("seq 50000 >&2", {"--tty"}).out == expected;
  CHECK(is_whole);
}

}  // namespace
}  // namespace sbx::test
