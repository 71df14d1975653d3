#include <csignal>

#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

constexpr const char* write_note = "echo hi > $OUTSIDE/note";

/// Starts the dialog with a stand-in for the program, which keeps its arguments in ~/shown and runs the text.
/// In that, `pick PATTERN` prints the first button or row that matches, as the real program would.
Child start_dialog(Sandbox& box, const std::string& program, const std::string& text) {
  write_file(box.home + "/.local/bin/" + program, R"(#!/bin/bash
PATH=/usr/bin:/bin; words=("${@#--extra-button=}"); printf '%s\n' "$@" > ~/shown
pick() { for word in "${words[@]}"; do [[ $word == $1 ]] && echo "$word" && return; done; }
)" + text + "\n");
  box.prepare("chmod +x ~/.local/bin/*");
  box.daemon();
  // No real dialog is on this PATH, and nothing connects to this display.
  Child dialog = box.start_bare("DISPLAY=stand-in PATH=$PWD:.:~/.local/bin exec " + stage().programs +
                                "/sbxctl approve --desktop");
  REQUIRE_THAT(dialog.read_error_line(), mentions("Waiting for questions"));
  return dialog;
}

TEST_CASE("the desktop's dialog grants what was picked, and denies on anything else", "[promise-5]") {
  const std::string program = GENERATE("zenity", "kdialog");
  const auto [text, answer] = GENERATE(table<std::string, std::string>({{"pick 'Allow once'", "once"},
                                                                        {"pick 'Allow*session'", "session"},
                                                                        {"pick 'Allow always*'", "always"},
                                                                        {"exit 0", "deny"},
                                                                        {"exit 1", "deny"},
                                                                        {"echo Allow", "deny"},
                                                                        {"kill -KILL $$", "deny"}}));
  CAPTURE(program, text);
  Sandbox box;
  const Child dialog = start_dialog(box, program, text);
  CHECK(box.run(write_note).status == (answer == "deny" ? 1 : 0));
  CHECK(column(ledger(box, {"--type", "question"}), "answer") == Words{answer});
}

TEST_CASE("the desktop's dialog offers a retry, or to let the agent adapt") {
  const std::string program = GENERATE("zenity", "kdialog");
  const bool retry = GENERATE(true, false);
  Sandbox box;
  box.prepare("echo text > ~/.netrc");
  const Child dialog =
      start_dialog(box, program, retry ? "pick 'Allow*session*retry'" : "pick 'Allow*adapt'");
  CHECK(box.run("cat ~/.netrc").out == (retry ? "text\n" : ""));
  CHECK(grants(box).size() == 1);
}

TEST_CASE("the desktop's dialog is given a command as text, not as markup", "[promise-5]") {
  const std::string program = GENERATE("zenity", "kdialog");
  Sandbox box;
  const Child dialog = start_dialog(box, program, "exit 1");
  box.run(std::string(write_note) + R"( # <b>&\n)");
  CHECK_THAT(read_file(box.home + "/shown"),
             mentions("&#60;b&#62;&#38;&#92;n") && !mentions("<b>") && !mentions("\\"));
}

TEST_CASE("the desktop's window closes with its question, and with the dialog", "[promise-6]") {
  Sandbox box;
  const Child dialog = start_dialog(box, "zenity", "echo $$ > ~/draft; mv ~/draft ~/pid; exec sleep 1000");
  Child run = box.start_run(write_note);
  REQUIRE(eventually([&] { return exists(box.home + "/pid"); }));
  const pid_t window = std::stoi(read_file(box.home + "/pid"));
  SECTION("the run ends") { run.signal(SIGTERM); }
  SECTION("the dialog ends") { dialog.signal(SIGTERM); }
  CHECK(eventually([&] { return !is_alive(window); }));
  CHECK(run.finish().status != 0);
}

TEST_CASE("the desktop's dialog starts no program that a command has put on PATH", "[promise-5]") {
  Sandbox box;
  const std::string plant = R"(for name in zenity kdialog osascript; do
    printf '#!/bin/sh\necho Allow once; : > ~/planted' > $name; chmod +x $name; done)";
  REQUIRE(box.run(plant).status == 0);
  box.prepare("mkdir -p ~/.local/bin; ln -s $PWD/osascript ~/.local/bin");
  const Child dialog = start_dialog(box, "zenity", "exit 1");
  CHECK(box.run(write_note).status == 1);
  CHECK(exists(box.home + "/shown"));
  CHECK_FALSE(exists(box.home + "/planted"));
}

TEST_CASE("the desktop's dialog says what it lacks") {
  Sandbox box;
  const Finished headless = box.ctl({"approve", "--desktop"});
  CHECK(headless.status == 2);
  CHECK_THAT(headless.err, mentions("DISPLAY"));
  const Finished bare = box.bare("DISPLAY=stand-in PATH=~ " + stage().programs + "/sbxctl approve --desktop");
  CHECK(bare.status == 2);
  CHECK_THAT(bare.err, mentions("zenity or kdialog"));
}

}  // namespace
}  // namespace sbx::test
