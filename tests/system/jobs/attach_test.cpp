#include <csignal>

#include "tests/support/jobs.hpp"
#include "tests/support/terminal.hpp"

namespace sbx::test {
namespace {

constexpr const char* parrot = R"(echo ready; while read -r word; do echo "got $word"; done; exit 9)";

struct Attaching {
  std::string start(const std::string& text, const Words& options = {}) {
    std::string run = start_job(box, text, Words{"--tty"} + options);
    await_line(box, run, "ready");
    return run;
  }
  /// Returns once it has shown that text, by when the keys are the job's.
  Child attach(const std::string& words, const std::string& shown = "ready") {
    Child attached = terminal.start(box, "sbxctl attach " + words);
    screen = terminal.read_until(shown);
    return attached;
  }
  void converse(const std::string& word) {
    terminal.type(word + "\r");
    terminal.read_until("got " + word);
  }
  void detach(Child& attached, const std::string& key = "\x1d") {
    terminal.type(key);
    screen = terminal.read_until("goes on.");
    CHECK(attached.finish().status == 0);
    CHECK(terminal.is_cooked());
  }

  Sandbox box;
  Terminal terminal;
  std::string screen;
};

/// The command at the end of an error for a stale run.
std::string restart_command(const Finished& refused) {
  REQUIRE_THAT(refused.err, mentions("is stale") && mentions("start it again"));
  return refused.err.substr(refused.err.find(": ", refused.err.find("start it again")) + 2);
}

TEST_CASE_METHOD(Attaching, "attach shows recent output, detaches by a key, and ends with the job") {
  const std::string run = start(std::string("seq 100000; ") + parrot);
  Child first = attach(run);
  CHECK_THAT(screen, mentions("\n99999\r") && !mentions("\n50000\r"));
  converse("one");
  detach(first);
  Child second = attach(run, "got one");
  terminal.type("\x04");
  CHECK(second.finish().status == 9);
  CHECK(terminal.is_cooked());
}

TEST_CASE_METHOD(Attaching, "attach shows the last 16 KiB", "[stated-limits]") {
  const int size = GENERATE(16'384, 16'385);
  Child attached = attach(start("stty -opost; echo first; yes | head -c " + std::to_string(size - 12) +
                                "; echo ready; exec sleep 600"));
  CHECK((screen.find("first") != std::string::npos) == (size == 16'384));
  detach(attached);
}

TEST_CASE_METHOD(Attaching, "512 KiB of keys wait for a job that takes none", "[stated-limits]") {
  constexpr std::size_t kept = std::size_t{512} << 10U;
  // The job's terminal and the daemon hold some too, so the bound is not sharp.
  const std::size_t typed = kept * GENERATE(1U, 3U);
  const std::string run =
      start("stty raw -echo; echo ready; " + until_let_go() + "head -c " + std::to_string(kept) +
            " > /dev/null; echo taken; " + R"(read -r -d . rest; echo "${#rest}" > rest)");
  Child first = attach(run);
  terminal.type(std::string(typed, 'x'));
  detach(first);
  let_go(box);
  Child second = attach(run, "taken");
  terminal.type(".");
  CHECK(second.finish().status == 0);
  CHECK(std::stoul(read_file(box.workspace + "/rest")) <= (typed - kept) * 3 / 4);
}

TEST_CASE_METHOD(Attaching, "the key that detaches can be chosen, and is known however it is spelt") {
  const std::string run = start(parrot);
  for (const char* key : {"\x1d", "\x1b[27;5;93~", "\x1b[93;5u"}) {
    Child attached = attach(run);
    detach(attached, key);
  }
  Child attached = attach(run + " --detach-key ctrl-b");
  converse("\x1d");
  detach(attached, "\x02");
}

TEST_CASE_METHOD(Attaching, "attach gives the job the terminal's size") {
  const std::string run = start("echo ready; until [ \"$(stty size)\" = '33 77' ]; do sleep 0.02; done");
  terminal.resize(33, 77);
  CHECK(attach(run).finish().status == 0);
}

TEST_CASE_METHOD(Attaching, "attach sets the modes that the job has set, and repeats none of its questions",
                 "[promise-2]") {
  const std::string run = start(
      std::string(R"(printf '\e[?1049h\e[?1;1000h\e[>4;2m'; seq 10000; printf '\e[?1000l\e[6n'; )") + parrot);
  Child attached = attach(run);
  CHECK_THAT(screen.substr(0, 200),
             mentions("\x1b[?1049h") && mentions("\x1b[?1h") && mentions("\x1b[>4;2m"));
  CHECK_THAT(screen, !mentions("\x1b[?1000h") && !mentions("\x1b[6n"));
  detach(attached);
  CHECK_THAT(screen, mentions("\x1b[?1049l") && mentions("\x1b[?1l") && mentions("\x1b[>4;0m"));
}

TEST_CASE_METHOD(Attaching, "the key detaches from a job that takes no input") {
  Child attached = attach(start("stty raw -echo; echo ready; exec sleep 600"));
  terminal.type(std::string(300'000, 'x'));
  detach(attached);
}

TEST_CASE_METHOD(Attaching, "attach ends with the job's command, though that leaves something running") {
  Child attached = attach(start("trap '' HUP; sleep 600 & echo ready; read -r; echo last words; exit 6"));
  terminal.type("\r");
  terminal.read_until("last words");
  CHECK(attached.finish().status == 6);
}

TEST_CASE_METHOD(Attaching, "a job outlives whoever is attached") {
  const int signal = GENERATE(0, SIGTERM, SIGKILL);
  const std::string run = start("echo ready; until [ -e go ]; do echo ready; done; exit 8");
  Child attached = attach(run);
  signal == 0 ? terminal.hang_up() : attached.signal(signal);
  // Somebody must take what it is writing.
  if (signal == SIGTERM) terminal.read_until("goes on.");
  if (signal == SIGKILL) CHECK(eventually([&] { return terminal.is_cooked(); }));
  CHECK(attached.finish().status == (signal == SIGKILL ? 128 + SIGKILL : 0));
  let_go(box);
  CHECK(box.ctl({"wait", run}).status == 8);
}

TEST_CASE_METHOD(Attaching, "attach without a terminal says what to use") {
  const std::string run = start(parrot);
  const Finished refused = box.ctl({"attach", run});
  CHECK(refused.status != 0);
  CHECK_THAT(refused.err, mentions("needs a terminal") && mentions("sbxctl logs --follow " + run));
}

TEST_CASE_METHOD(Attaching, "a job is stale after a narrowing, not after a widening, and can be restarted",
                 "[promise-5]") {
  const Words session = open_session(box, "app");
  const std::string run = start(std::string("# it's \\ quoted\n") + parrot, session);
  administer(box, Words{"allow", "write", box.outside} + session);
  Child current = attach(run + " --current-policy");
  detach(current);

  administer(box, Words{"deny", "read", "secrets"} + session);
  CHECK(listed_runs(box).at(0)["stale"].flag());
  Child anyway = attach(run);
  detach(anyway);
  for (const char* command : {"logs", "wait"})
    CHECK_THAT(box.ctl({command, run, "--current-policy"}).err, mentions("is stale"));
  box.prepare(restart_command(box.ctl({"attach", run, "--current-policy"})));

  const std::vector<Json> runs = listed_runs(box, session);
  REQUIRE(runs.size() == 1);
  CHECK(runs[0]["run"].text() != run);
  Child again = attach(runs[0]["run"].text() + " --current-policy");
  converse("anew");
  detach(again);
}

TEST_CASE_METHOD(Attaching, "an id from an earlier life of the daemon is stale, and can be restarted",
                 "[promise-6]") {
  const bool crash = GENERATE(true, false);
  const Words session = GENERATE(Words{}, Words{"--session", "app", "--profile", "strict"});
  const std::string run = start(parrot, session);
  const std::string name = listed_runs(box).at(0)["session"].text();
  crash ? kill_daemon(box) : static_cast<void>(administer(box, {"shutdown", "--force"}));
  const std::string profile = session.empty() ? "workspace" : "strict";
  box.directory = box.outside;
  box.prepare(restart_command(box.ctl({"attach", run})));

  const Json job = listed_runs(box).at(0);
  CHECK(job["run"].text() != run);
  CHECK(job["session"].text() == name);
  CHECK(administer(box, {"session", "show", name})["profile"].text() == profile);
  Child again = attach(job["run"].text());
  converse("anew");
  detach(again);
}

TEST_CASE_METHOD(Attaching,
                 "an agent under strict has its own home, is detached and attached, and calls an action",
                 "[promise-2]") {
  write_file(box.home + "/token", "sesame\n");
  write_file(box.home + "/notify",
             "#!/bin/sh\necho \"$1 $SBX_SESSION $(cat ~/token)\" > ~/sent; echo delivered\n");
  box.prepare("chmod +x ~/notify");
  const Words options =
      Words{"--session", "agent", "--profile", "strict"} +
      box.policy(R"({"actions": {"notify": {"run": [")" + box.home + R"(/notify", "hello"]}}})");
  const std::string run = start("PS1='ready> ' exec bash --norc", options);

  Child first = attach(run);
  terminal.type("kept=$((6 * 7)); echo mine > ~/memory; cat " + box.home + "/token; echo status $?\r");
  CHECK_THAT(terminal.read_until("status 1"), mentions("Permission denied") && !mentions("sesame"));
  detach(first);
  CHECK_FALSE(exists(box.home + "/memory"));

  Child second = attach(run, "status 1");
  terminal.type("echo $kept $(cat ~/memory) $(sbxctl action notify)\r");
  terminal.read_until("42 mine delivered");
  CHECK(read_file(box.home + "/sent") == "hello agent sesame\n");
  terminal.type("exit 0\r");
  CHECK(second.finish().status == 0);
}

}  // namespace
}  // namespace sbx::test
