#include "tests/support/terminal.hpp"

#include <csignal>

#include "policy/text.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

struct AtATerminal {
  Child start(const std::string& text, const std::string& options = "") {
    return terminal.start(box, "sbxctl run $BACKEND --tty " + options + " -c " + shell_word(text));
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
  CHECK(terminal.start(box, "sbxctl run $BACKEND -c " + shell_word(text)).finish().status == 1);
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
  Child shell = terminal.start(box, "sbxctl shell $BACKEND");
  terminal.read_until("prompt> ");
  terminal.type("sh -c 'echo $((6 * 7)); exec awk \"{ sub(/in/, x); print; fflush() }\" x=out'\r");
  terminal.read_until("42");
  terminal.type("in2\r");
  terminal.read_until("out2");
  terminal.type("\x1a");
  CHECK_THAT(terminal.read_until("prompt> "), mentions("Stopped"));
  terminal.type("fg\r");
  terminal.read_until("x=out");
  terminal.type("in3\r");
  terminal.read_until("out3");
  terminal.type("\x03");
  terminal.read_until("prompt> ");
  terminal.type("exit $?\r");
  CHECK(shell.finish().status == 128 + SIGINT);
}

TEST_CASE_METHOD(AtATerminal, "a command cannot push input into the user's terminal", "[promise-2]") {
  const std::string options = GENERATE("--tty", "");
  const std::string push = act(R"(import termios
for name in (0, 1, 2, '/dev/tty', os.environ['USERS']):
  try: fcntl.ioctl(name if isinstance(name, int) else os.open(name, O_RDONLY), termios.TIOCSTI, b'x')
  except OSError: pass
  else: print('pushed'))");
  CHECK(terminal.start(box, "env USERS=$(tty) sbxctl run $BACKEND " + options + " -c " + shell_word(push))
            .finish()
            .status == 0);
  terminal.read_until("ok\r\n");
  CHECK(terminal.unread().empty());
  // A kernel may refuse this call to everyone.
  terminal.start(box, "env USERS=$(tty) " + push).finish();
  const bool pushed = terminal.read_until("ok\r\n").find("pushed") != std::string::npos;
  CHECK(terminal.unread().empty() != pushed);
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
