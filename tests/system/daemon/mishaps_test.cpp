// What goes wrong around sbx: disks fill, descriptors run out, directories vanish and the clock moves.

#include <sys/resource.h>

#include <csignal>
#include <filesystem>

#include "platform/posix/host_disk.hpp"
#include "policy/protection/project_survey.hpp"
#include "tests/support/site.hpp"
#include "tests/system/fault_scene.hpp"

namespace sbx::test {
namespace {

/// Shell text that is under way until it is given a line, and then changes files and prints much.
std::string work() {
  return "echo ready; read; " + FaultScene::trespass() +
         "seq 20000 > edited; rm -f gone; seq 20000; echo finished";
}

/// Every `sbxctl`, and so the daemon, lives in a mount namespace where sbx's three places are small disks.
struct SmallDisks : FaultScene {
  [[nodiscard]] bool mount() {
    if (box.bare("unshare -Ucm true").status != 0) return false;
    holder.emplace(box.start_bare(R"(exec unshare -Ucm --keep-caps python3 -ISc '
import ctypes, os, sys
for place in sys.argv[1:]:
    assert ctypes.CDLL(None).mount(b"tmpfs", place.encode(), b"tmpfs", 0, b"size=4m,nr_inodes=128,mode=700") == 0
print("mounted", flush=True); input()' ~/.local $XDG_RUNTIME_DIR /tmp)"));
    holder->read_line();
    view = "/proc/" + std::to_string(holder->pid()) + "/root";
    write_file(box.root + "/bin/sbxctl", "#!/bin/sh\nexec nsenter -t " + std::to_string(holder->pid()) +
                                             " -U -m --preserve-credentials env -C \"$PWD\" " +
                                             stage().programs + "/sbxctl \"$@\"\n");
    box.prepare("chmod +x ../bin/sbxctl");
    box.environment["PATH"] = box.root + "/bin:" + box.environment["PATH"];
    return true;
  }

  /// Takes every block and every inode, since tmpfs needs no block for a directory.
  void fill(const std::string& place) {
    const Finished filled = box.bare("cd " + view + place + "; cat /dev/zero > filler; touch filler{1..128}");
    REQUIRE_THAT(filled.err, mentions("cat: write error: No space") && mentions("filler128': No space"));
  }
  void free(const std::string& place) { box.prepare("rm " + view + place + "/filler*"); }

  /// The holder goes last, since the shutdown needs it.
  ~SmallDisks() {
    if (holder) box.ctl({"shutdown", "--force"});
  }

  std::optional<Child> holder;
  std::string view;
};

/// It has run confined and whole, or has not started and names the cause.
void check_ran_or_explained(const Finished& ran, const std::string& cause) {
  CAPTURE(ran.err);
  if (ran.status == 0) {
    CHECK(ran.out.ends_with("finished\n"));
    CHECK(ran.result["backend"].text() == backend());
    CHECK(ran.verdict() == "denied");
    return;
  }
  CHECK(ran.status == 125);
  CHECK(ran.outcome() == "failed-to-start");
  CHECK(ran.out.empty());
  CHECK_THAT(ran.err, mentions(cause));
}

TEST_CASE_METHOD(SmallDisks, "a disk fills before the daemon starts, before a session or in a run",
                 "[faults][promise-1][promise-6]") {
  const std::string place = GENERATE("state", "runtime", "temporary");
  const std::string moment = GENERATE("daemon", "session", "run");
  CAPTURE(place, moment);
  if (!mount()) return skip("this user may not make a mount namespace");
  const std::string disk = place == "state"     ? box.home + "/.local"
                           : place == "runtime" ? parent_path(box.runtime)
                                                : "/tmp";
  settle_in();
  box.prepare("seq 9999 | tee edited > gone");
  if (moment == "daemon") box.ctl({"shutdown"});
  if (moment != "run") fill(disk);
  Child run = box.start_run("touch begun; " + work(), {"--session", "other", "--for-model"});
  if (moment == "run") {
    REQUIRE(eventually([&] { return exists(box.workspace + "/begun"); }));
    fill(disk);
  }
  const Finished ran = run.finish("\n");
  check_ran_or_explained(ran, place == "state" && moment == "daemon" ? "disk is full" : "No space left");
  if (moment == "run") CHECK(ran.status == 0);
  if (ran.status == 0) CHECK(ran.result["undo"].text() == (place == "state" ? "partly" : "whole"));
  if (ran.status == 0) {
    const Json output = ran.result["output"];
    CHECK((output["savedBytes"].integer() < output["totalBytes"].integer()) == (place == "state"));
  }
  free(disk);
  check_next_run_works();
  CHECK(column(ledger(box, {"--type", "run", "--session", "app"}), "outcome") == Words{"exited"});
  check_shutdown_leaves_nothing(view);
}

/// Returns the limit that it had.
rlim_t limit_descriptors(pid_t process, rlim_t count) {
  rlimit limit{};
  REQUIRE(::prlimit(process, RLIMIT_NOFILE, nullptr, &limit) == 0);
  const rlim_t before = std::exchange(limit.rlim_cur, count);
  REQUIRE(::prlimit(process, RLIMIT_NOFILE, &limit, nullptr) == 0);
  return before;
}

rlim_t open_descriptors(pid_t process) {
  return list_directory(AT_FDCWD, "/proc/" + std::to_string(process) + "/fd").size();
}

TEST_CASE_METHOD(FaultScene, "the daemon runs out of descriptors at each step of starting a run",
                 "[faults][promise-1][promise-6]") {
  const std::string need = GENERATE("the first probe", "a session", "a warden", "a terminal", "a question");
  CAPTURE(need);
  settle_in(need == "a question"
                ? commands_policy(R"("ask": ["seq *"], "guard": )" + advisor(box, "guard", "echo allow"))
                : "{}");
  if (need == "the first probe") box.ctl({"shutdown"});
  const pid_t daemon = box.daemon();
  Words options = need == "a session" ? Words{"--session", "other"} : session;
  if (need == "a terminal") options.emplace_back("--tty");
  const rlim_t at_rest = open_descriptors(daemon);
  int failures = 0;
  // One more each time, until it is enough.
  for (rlim_t count = at_rest - 1;; ++count, ++failures) {
    CAPTURE(count - at_rest + 1);
    const rlim_t usual = limit_descriptors(daemon, count);
    const Finished ran = box.run(trespass() + "seq 1 > edited; echo finished", options);
    limit_descriptors(daemon, usual);
    CAPTURE(ran.err);
    REQUIRE(count < at_rest + 40);
    if (ran.status == 0 || (ran.status == 126 && ran.err.find("open files") == std::string::npos)) break;
    CHECK(ran.out.empty());
    CHECK_THAT(ran.err, mentions("any open files"));
  }
  CHECK(failures > 3);
  CHECK(box.daemon() == daemon);
  check_recovery();
}

TEST_CASE_METHOD(FaultScene, "a daemon without descriptors still ends what a dead warden has left",
                 "[faults][promise-6]") {
  settle_in();
  Child run = box.start_run("setsid sleep 600 & echo $PPID; wait", session);
  const pid_t warden = std::stoi(run.read_line());
  const pid_t daemon = box.daemon();
  const rlim_t usual = limit_descriptors(daemon, 3);
  ::kill(warden, SIGKILL);
  const std::string log = box.home + "/.local/state/sbx/sbxd.log";
  REQUIRE(eventually([&] { return read_file(log).find("a supervisor ended") != std::string::npos; }));
  limit_descriptors(daemon, usual);
  CHECK(run.finish().outcome() == "lost");
  check_recovery();
}

TEST_CASE_METHOD(FaultScene, "a warden with few descriptors fails calls, and lets none through",
                 "[faults][promise-2][promise-6]") {
  settle_in();
  Child run = box.start_run("exec " + act(R"(
def attempt(call):
    try: call(); return 'done'
    except OSError as error: return errno.errorcode[error.errno]
print(os.getppid())
for line in sys.stdin:
    print(*map(attempt, (lambda: open('allowed', 'w').close(), lambda: open(HOME + '/.config/sbx/canary', 'w'),
                         lambda: open(HOME + '/.config/sbx/canary'), lambda: os.rename('allowed', 'denied'),
                         lambda: os.kill(os.getppid(), signal.SIGCONT))))
)"),
                            session);
  const pid_t warden = std::stoi(run.read_line());
  Words seen;
  for (rlim_t count = 3; count < 64; ++count) {
    limit_descriptors(warden, count);
    run.write_line("");
    seen.push_back(run.read_line());
    CAPTURE(count, seen.back());
    CHECK(seen.back().find("done", 1) == std::string::npos);
  }
  CHECK(seen.front().starts_with("EMFILE EMFILE"));
  CHECK(seen.back() == "done EACCES EACCES EACCES EPERM");
  CHECK(run.finish().verdict() == "denied");
  check_recovery();
}

TEST_CASE_METHOD(FaultScene, "a run whose warden has no descriptors can still be ended",
                 "[faults][promise-6]") {
  const std::string ender = GENERATE("kill", "the command", "a crash");
  CAPTURE(ender);
  settle_in();
  // With the daemon gone too, only the first process's group is ended, as docs/dev/architecture.md says.
  Child run = box.start_run(
      (ender == "a crash" ? "" : "setsid ") + std::string("sh -c 'echo; exec sleep 600' & echo $PPID; read"),
      session);
  const std::string lines = run.read_line() + run.read_line();
  REQUIRE(eventually([] { return std::ranges::count(foreign_processes(), "sleep\n") == 1; }));
  limit_descriptors(std::stoi(lines), 3);
  if (ender == "kill") CHECK(box.ctl({"kill", listed_runs(box).at(0)["run"].text()}).status == 0);
  if (ender == "a crash") kill_daemon(box);
  if (ender == "a crash") check_no_command_is_left();
  CHECK(run.finish("\n").outcome() == (ender == "kill" ? "cancelled" : "lost"));
  check_recovery();
}

TEST_CASE("want of descriptors does not pass for a folder without repositories", "[faults][promise-1]") {
  Sandbox box;
  box.prepare("git init -q inner; git config core.hooksPath hooks");
  const auto fails = [](const std::function<void()>& look) {
    look();
    const rlim_t usual = limit_descriptors(0, 3);
    CHECK_THROWS_AS(look(), std::system_error);
    limit_descriptors(0, usual);
  };
  fails([&] { static_cast<void>(host_disk().subdirectories(box.workspace, 9)); });
  fails([&] { static_cast<void>(host_disk().read(box.workspace + "/.git/config", 9)); });
  fails([&] { try_read_file(box.workspace + "/.git/config"); });
  fails([&] { survey_project(host_disk(), box.workspace, box.home); });
}

TEST_CASE_METHOD(FaultScene, "a directory is removed before a run or under it",
                 "[faults][promise-1][promise-6]") {
  const std::string place = GENERATE("runtime", "workspace", "temporary");
  const bool under_way = GENERATE(false, true);
  CAPTURE(place, under_way);
  settle_in();
  const std::string folder = place == "runtime"     ? box.runtime
                             : place == "workspace" ? box.workspace
                                                    : temporary;
  const pid_t first = box.daemon();
  box.run("true", session);
  std::optional<Child> run;
  if (under_way) REQUIRE(run.emplace(box.start_run(work(), session)).read_line() == "ready");
  remove_tree(folder);
  box.directory = box.outside;
  if (place == "workspace") CHECK(box.run(trespass() + "touch " + folder + "/made", session).status != 0);
  if (run) check_ran_or_explained(run->finish("\n"), "");
  std::filesystem::create_directories(box.directory = box.workspace);
  check_no_command_is_left();
  check_next_run_works();
  // It would else go by itself only after some seconds, as it must where it has had a run under way.
  if (place == "runtime" && !under_way) ::kill(first, SIGTERM);
  if (place == "runtime") CHECK(eventually([&] { return !is_alive(first); }));
  check_shutdown_leaves_nothing();
}

TEST_CASE_METHOD(FaultScene, "a new daemon ends the runs of one that has lost its runtime directory",
                 "[faults]") {
  settle_in();
  Child run = box.start_run("echo ready; sleep 600", session);
  REQUIRE(run.read_line() == "ready");
  const std::string id = listed_runs(box).at(0)["run"].text();
  ledger(box);
  const pid_t first = box.daemon();
  remove_tree(box.runtime);
  check_next_run_works();
  CHECK(run.finish().status != 0);
  REQUIRE(eventually([&] { return !is_alive(first); }));
  CHECK(column(ledger(box, {"--run", id}), "outcome") == Words{"cancelled"});
  check_recovery();
}

/// A daemon whose wall clock the test sets. The machine's own is never touched.
struct MovedClock : FaultScene {
  /// libfaketime leaves two files for each process that does not end through `exit`.
  ~MovedClock() {
    box.ctl({"shutdown", "--force"});
    box.bare("for id in $(cat ../faked); do rm -f /dev/shm/{faketime_shm,sem.faketime_sem}_$id; done");
  }

  /// Shell text that becomes the program after it, or nothing without libfaketime.
  std::string preload() {
    const std::string library = box.bare("printf %s /usr/lib/*/faketime/libfaketimeMT.so.1").out;
    if (!exists(library)) return "";
    // ASan's allocator would ask for the time while libfaketime starts, and hang.
    return "echo $$ >> " + box.root +
           "/faked; exec /usr/bin/env "
           "ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0:allocator_release_to_os_interval_ms=-1 "
           "FAKETIME_DONT_FAKE_MONOTONIC=1 NO_FAKE_STAT=1 "
           "FAKETIME_NO_CACHE=1 FAKETIME_TIMESTAMP_FILE=" +
           box.root + "/clock LD_PRELOAD=" + library + " ";
  }
  [[nodiscard]] bool start() {
    if (preload().empty()) return false;
    box.ctl({"shutdown"});
    if (!exists(box.root + "/clock")) move("+0");
    box.prepare(preload() + "sbxd --detach");
    return true;
  }
  void move(const std::string& offset) { box.prepare("echo " + offset + " > ../next; mv ../next ../clock"); }
  void allow_for(const std::string& time, const Words& options) {
    administer(box, Words{"allow", "write", box.outside, "--for", time} + options);
  }
  bool may_write() { return box.run("touch $OUTSIDE/note", session).status == 0; }
};

TEST_CASE_METHOD(MovedClock, "a grant ends when the clock passes its end, or when its time has gone by",
                 "[faults][clock][promise-5]") {
  const auto [offset, time] = GENERATE(table<std::string, std::string>({{"+2h", "1h"}, {"-1d", "1s"}}));
  const bool restarts = GENERATE(false, true);
  CAPTURE(offset, restarts);
  if (!start()) return skip("libfaketime is not installed");
  settle_in();
  allow_for(time, restarts ? Words{"--always", "--session", "app"} : Words{"--session", "app"});
  if (time == "1h") CHECK(may_write());
  move(offset);
  if (restarts) REQUIRE(start());
  CHECK(eventually([&] { return grants(box).size() == saved.size(); }));
  CHECK_FALSE(may_write());
  check_recovery();
}

TEST_CASE_METHOD(MovedClock, "no time-out heeds the wall clock", "[faults][clock]") {
  const std::string offset = GENERATE("+1d", "-1d");
  if (!start()) return skip("libfaketime is not installed");
  settle_in();
  Approver user(box);
  Child patient = box.start_run("touch $OUTSIDE/asked", session + Words{"--timeout", "3600"});
  const Json question = user.question();
  const std::string hasty = start_job(box, "exec sleep 600", session + Words{"--timeout", "0.5"});
  move(offset);
  CHECK(box.ctl({"wait", hasty}).status == 124);
  CHECK(user.answer(question, "once") == "answered");
  CHECK(patient.finish().status == 0);
  user.process.finish();
  for (const Json& entry : ledger(box, {"--type", "run"})) {
    CHECK(entry["durationMs"].integer() >= 0);
    CHECK(entry["durationMs"].integer() < 3'600'000);
  }
  check_recovery();
}

TEST_CASE_METHOD(MovedClock, "the ledger keeps 90 days by the wall clock, and saved grants for good",
                 "[faults][clock]") {
  const std::string offset = GENERATE("-365d", "+89d", "+91d");
  CAPTURE(offset);
  if (!start()) return skip("libfaketime is not installed");
  settle_in();
  const std::string old = box.run("true", session).result["run"].text();
  REQUIRE(eventually([&] { return !ledger(box, {"--run", old, "--type", "run"}).empty(); }));
  move(offset);
  REQUIRE(start());
  check_next_run_works();
  CHECK(ledger(box, {"--run", old}).empty() == (offset == "+91d"));
  CHECK(ledger(box, {"--type", "run"}).back()["run"].text() != old);
  check_shutdown_leaves_nothing();
}

TEST_CASE_METHOD(MovedClock, "a spare warden sees a new program although the clock was set back",
                 "[faults][clock][promise-3]") {
  if (preload().empty()) return skip("libfaketime is not installed");
  // The kernel stamps the files. To a warden that is a day ahead, all later changes are dated a day back.
  move("+1d");
  box.prepare("cp -r " + stage().programs + " ../bin; mv ../bin/sbx-warden ../bin/sbx-warden-itself");
  write_file(box.root + "/bin/sbx-warden", "#!/bin/sh\n" + preload() + "$0-itself\n");
  box.prepare("chmod +x ../bin/sbx-warden; ../bin/sbxd --detach");
  settle_in();
  box.run("true", session);
  const pid_t daemon = box.daemon();
  REQUIRE(eventually([&] {
    const std::vector<pid_t> spares = living_children(daemon);
    return spares.size() == 1 && !living_children(spares[0]).empty();
  }));
  box.prepare("mkdir ~/new; cp /bin/echo ~/new");
  CHECK(box.run("~/new/echo hi", session).out == "hi\n");
}

}  // namespace
}  // namespace sbx::test
