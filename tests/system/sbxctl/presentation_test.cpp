// What sbxctl shows to people: help, the manual page, tables, colour and the status screen.

#include "policy/text.hpp"
#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/terminal.hpp"

namespace sbx::test {
namespace {

std::string on_terminal(Sandbox& box, const std::string& command, unsigned short rows = 24) {
  Terminal terminal;
  terminal.resize(rows, 80);
  Child child = terminal.start(box, "bash -c " + shell_word(command + "; printf THE-END"));
  std::string screen = terminal.read_until("THE-END");
  child.finish();
  std::erase(screen, '\r');
  return screen.substr(0, screen.rfind("THE-END"));
}

TEST_CASE("help is the same however it is asked for, and starts no daemon") {
  Sandbox box;
  for (const Words& subject :
       {Words{}, Words{"run"}, Words{"service"}, Words{"session"}, Words{"policy", "show"}}) {
    const Finished help = box.ctl(Words{"help"} + subject);
    CHECK(help.status == 0);
    CHECK_THAT(help.out,
               mentions(subject.empty() ? "\nSessions:\n" : "Examples:\n  sbxctl " + join(subject, " ")));
    CHECK(box.ctl(subject + Words{"--help"}).out == help.out);
    CHECK(box.ctl(subject + Words{"-h"}).out == help.out);
  }
  CHECK_THAT(box.ctl({"help", "service"}).out, mentions("service uninstall") && !mentions("session"));
  CHECK(box.ctl({"help", "request"}).out.find("sbxctl request ACCESS TARGET --reason TEXT [OPTION...]") !=
        std::string::npos);
  CHECK_FALSE(exists(box.runtime));
}

TEST_CASE("help opens with a newcomer's commands, and leaves those for programs to the manual page") {
  Sandbox box;
  const std::string help = box.ctl({"help"}).out;
  const std::string opening = help.substr(0, help.find("\nRunning:\n"));
  CHECK_THAT(opening,
             mentions("\n  run ") && mentions("Allow a path, host or command") && !mentions("shell"));
  CHECK_THAT(help, !mentions("hook claude"));
  CHECK_THAT(box.ctl({"manual"}).out, mentions("hook claude"));
  CHECK_THAT(box.bare("sbxctl allow --help | tr -s '[:space:]' ' '").out,
             mentions("it lasts until the session closes"));
}

TEST_CASE("a typo gets the nearest command or option") {
  const auto [words, status, said] = GENERATE(table<Words, int, std::string>({
      {Words{"sesion", "list"}, 2, R"(the nearest is "session")"},
      {Words{"service", "instal"}, 2, R"(the nearest is "service install")"},
      {Words{"service"}, 2, "needs one of: install, uninstall, status"},
      {Words{"help", "aprove"}, 2, R"(the nearest is "approve")"},
      {Words{"run", "--polcy=x", "true"}, 125, R"(no option "--polcy"; the nearest is "--policy")"},
      {Words{"request", "read", "x", "--reson", "y"}, 2, R"(the nearest is "--reason")"},
      {Words{"ps", "--\x1b[2J"}, 2, "no option"},
  }));
  Sandbox box;
  const Finished ran = box.ctl(words);
  CHECK(ran.status == status);
  CHECK_THAT(ran.err, mentions(said) && !mentions("\x1b"));
}

TEST_CASE("the manual page formats without a warning, and its examples can be copied") {
  Sandbox box;
  const Finished page = box.bare("sbxctl manual | LC_ALL=C.UTF-8 MANWIDTH=80 man --warnings=w -l -");
  CHECK(page.err.empty());
  CHECK_THAT(page.out, mentions("sbxctl service uninstall [OPTION...]") && mentions("--when-idle") &&
                           mentions("sbxctl deny read '**/.env' --always") && mentions(" ~/.notes "));
}

TEST_CASE("there is colour only on a terminal whose user wants it") {
  Sandbox box;
  const std::string command =
      GENERATE("sbxctl help", "sbxctl check read .", "sbxctl grants", "sbxctl status");
  box.prepare("sbxctl session open app; sbxctl deny host example.com --session app");
  CHECK_THAT(on_terminal(box, "TERM=xterm " + command), mentions("\x1b["));
  CHECK_THAT(on_terminal(box, "TERM=xterm NO_COLOR= " + command), mentions("\x1b["));
  for (const std::string& plain :
       {"TERM=xterm NO_COLOR=1 " + command, "TERM=dumb " + command, "TERM=xterm " + command + " | cat"})
    CHECK_THAT(on_terminal(box, plain), !mentions("\x1b"));
}

TEST_CASE("a command's text never becomes an escape, and sbx's own lines have no colour") {
  Sandbox box;
  box.environment["TERM"] = "xterm";
  CHECK_THAT(on_terminal(box, R"(sbxctl run -c $'touch ~/"\e[5mx" 2> /dev/null')"),
             mentions("[sbx] ") && !mentions("\x1b"));
  box.ctl({"run", "--background", "-c", "sleep 600 # \x1b[5m"});
  CHECK_THAT(on_terminal(box, "sbxctl status", 40),
             mentions("sleep 600") && mentions("TRIED TO") && !mentions("\x1b[5m"));
}

TEST_CASE("tables line up with wide and combining characters") {
  Sandbox box;
  // Each name is four columns wide.
  const Words names{"abcd", "日本", "e\u0301e\u0301e\u0301e\u0301", "\U0001F600ab"};
  open_session(box, "app");
  for (const std::string& name : names)
    administer(box, {"allow", "write", box.outside + "/" + name, "--session", "app"});
  const std::string table = box.ctl({"grants"}).out;
  for (const std::string& name : names) CHECK_THAT(table, mentions(name + "  in the session"));
}

TEST_CASE("status shows the waiting questions and the latest refusals") {
  Sandbox box;
  const Words session = open_session(box, "app");
  box.run("touch ~/first; touch ~/second", session);
  Approver approver(box);
  Child waiting = box.start_run("touch ~/asked", session);
  const Json question = approver.question();
  const Json status = administer(box, {"status"});
  CHECK(column(status["refusals"].items(), "target") == Words{box.home + "/second", box.home + "/first"});
  CHECK_THAT(box.ctl({"status"}).out, mentions("1 question waiting") &&
                                          mentions("\n" + question["id"].text() + " ") &&
                                          mentions("write " + box.home + "/asked") &&
                                          mentions("write " + box.home + "/first") && !mentions("more;"));
}

TEST_CASE("status fits one screen, and counts what it leaves out") {
  Sandbox box;
  box.environment["NO_COLOR"] = "1";
  box.prepare(
      R"sh(for i in {1..12}; do sbxctl run --session s$i --background -c "sleep 600 # $(printf %0200d 0)"; done
                 sbxctl run --session s1 -c 'touch ~/{1..60}' || true)sh");
  const std::string screen = on_terminal(box, "sbxctl status");
  const Words lines = split(trim(screen), '\n');
  CAPTURE(screen);
  std::size_t rows = 0;
  for (const std::string& line : lines) rows += 1 + (std::max<std::size_t>(line.size(), 1) - 1) / 80;
  CHECK(rows == 23);
  CHECK_THAT(screen, mentions("and 8 more; see: sbxctl session list") &&
                         mentions("and 8 more; see: sbxctl ps") && mentions("and at least 4") &&
                         mentions("000...\n"));
  CHECK_THAT(on_terminal(box, "sbxctl status", 100), !mentions("see: sbxctl ps") && mentions("s12"));
  CHECK_THAT(on_terminal(box, "sbxctl status", 2), mentions("and 11 more; see: sbxctl ps"));
}

TEST_CASE("status works without the admin socket") {
  Sandbox box;
  open_session(box, "app");
  CHECK(administer(box, {"status"})["refusals"].size() == 0);
  box.prepare("mkdir -m 700 $OUTSIDE/only; ln -s " + box.socket_path("broker") + " $OUTSIDE/only/");
  const Finished status = box.bare("SBX_RUNTIME_DIR=$OUTSIDE/only sbxctl status");
  CHECK(status.status == 0);
  CHECK_THAT(status.out, mentions("\napp ") && mentions("The refusals cannot be read"));
}

}  // namespace
}  // namespace sbx::test
