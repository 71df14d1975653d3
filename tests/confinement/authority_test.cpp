// What a run may be given or lose while it lasts, and whom it can ask or reach.

#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

TEST_CASE("a file is approved after the failure, with one retry", "[promise-5]") {
  Sandbox box;
  box.prepare("echo one > one; echo two > two");
  const Words session =
      open_session(box, "app", box.policy(R"({"filesystem": {"denyRead": ["one", "two"]}})"));
  Approver user(box);
  Child run = box.start_run(R"(printf x >> attempts; cat "$PWD/one" && cat "$PWD/two")", session);
  const Json question = user.decide("once", true);
  CHECK(question["when"].text() == "after-failure");
  CHECK(question["grant"].text() == box.workspace + "/one");
  const Finished ran = run.finish();
  CHECK(ran.out == "one\n");
  CHECK(ran.status == 1);
  CHECK(ran.result["attempts"].integer() == 2);
  CHECK(read_file(box.workspace + "/attempts") == "xx");
}

TEST_CASE("a grant holds for the next run, until it is revoked", "[promise-5]") {
  Sandbox box;
  const Words session = open_session(box, "app");
  const std::string write = "open(OUTSIDE + '/note', 'w')";
  const Json grant = administer(box, Words{"allow", "write", box.outside} + session);
  check_allowed(box, write, session);
  administer(box, {"revoke", grant["id"].text()});
  check_refused(box, write, "EACCES", session);
}

TEST_CASE("a narrowing reaches a running command or ends it, before sbxctl returns",
          "[promise-1][promise-5]") {
  const std::string access = GENERATE("read", "write");
  Sandbox box;
  box.prepare("mkdir data; echo secret > data/file");
  const Words session = open_session(box, "app");
  const std::string use = access == "read" ? "cat data/file" : "echo more >> data/file && echo secret";
  Child run = box.start_run(use + "; read; " + use, session);
  REQUIRE(run.read_line() == "secret");
  const std::string before = read_file(box.workspace + "/data/file");
  const Json denial = administer(box, Words{"deny", access, "data"} + session);
  CHECK(denial["endedRuns"].size() == (sees_refusals() && access == "write" ? 0 : 1));
  const Finished ran = run.finish("\n");
  CHECK(ran.status != 0);
  CHECK(ran.out.empty());
  CHECK(read_file(box.workspace + "/data/file") == before);
}

TEST_CASE("an action does what its caller cannot, and gives back its output and status", "[promise-2]") {
  Sandbox box;
  write_file(box.home + "/action", "#!/bin/sh\ncat > $OUTSIDE/note; echo out; echo err >&2; exit 3\n");
  box.prepare("chmod +x ~/action");
  const Words session =
      open_session(box, "app", box.policy(R"({"actions": {"do": {"run": ["~/action"], "input": true}}})"));
  const Finished ran = box.run("head -c 3000000 /dev/urandom | tee sent | sbxctl action do", session);
  CHECK(ran.status == 3);
  CHECK(ran.out == "out\n");
  CHECK(ran.err.starts_with("err\n"));
  if (sees_refusals()) CHECK(ran.err == "err\n");
  check_unreported(ran);
  CHECK(box.bare("cmp sent $OUTSIDE/note").status == 0);
  check_refused(box, "open(OUTSIDE + '/new', 'w')", "EACCES", session);
}

TEST_CASE("a command signals its own processes, and neither the daemon nor another of the user's",
          "[promise-2]") {
  Sandbox box;
  Child outsider = box.start_bare("echo $$; read");
  for (const std::string& id : {outsider.read_line(), std::to_string(box.daemon())}) {
    const std::string signal = act("os.kill(" + id + ", signal.SIGCONT)");
    CHECK(box.run(signal).out == (uses_mounts() ? "ESRCH\n" : "EPERM\n"));
    CHECK(box.bare(signal).out == "ok\n");
  }
  check_allowed(box, "import subprocess; p = subprocess.Popen(['sleep', '600']); p.kill(); p.wait()");
}

}  // namespace
}  // namespace sbx::test
