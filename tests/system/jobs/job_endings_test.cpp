#include "tests/support/jobs.hpp"

namespace sbx::test {
namespace {

TEST_CASE("wait gives the status of a job from an earlier life of the daemon") {
  Sandbox box;
  const std::string ended = start_job(box, "exit 3");
  REQUIRE(box.ctl({"wait", ended}).status == 3);
  const std::string lost = start_job(box, "exec sleep 600");
  kill_daemon(box);
  CHECK(box.ctl({"wait", ended}).status == 3);
  CHECK(box.ctl({"wait", lost}).status == 125);
  CHECK(box.ctl({"wait", lost, "--current-policy"}).status == 1);
  CHECK(box.ctl({"wait", "r999999"}).status == 2);
}

TEST_CASE("a signal reaches what a run left running") {
  Sandbox box;
  const std::string run = box.run("sleep 600 & exit 0").result["run"].text();
  REQUIRE(listed_runs(box).size() == 1);
  CHECK(box.ctl({"kill", run, "--signal", "TERM"}).status == 0);
  CHECK(box.ctl({"wait", run}).status == 0);
  CHECK(listed_runs(box).empty());
  // Its end is an entry of a type that the first clients do not know.
  Wire wire = box.connect("admin");
  CHECK(column(wire.call("ledger.read")["result"]["entries"].items(), "type") == Words{"run", "job"});
  CHECK(column(ledger(box), "type") == Words{"run", "job"});
}

TEST_CASE("a shell on a terminal keeps its history without a refusal") {
  Sandbox box;
  const Finished ran = box.start_run_words({"--tty", "bash", "--norc"}).finish("echo one\nexit\n");
  CHECK(ran.verdict() == "clean");
  CHECK_THAT(box.run("cat $TMPDIR/.histfile").out, mentions("echo one"));
}

TEST_CASE("an action's PATH does not regain a folder when the policy is narrowed", "[promise-2]") {
  Sandbox box;
  box.prepare("mkdir ~/tools");
  box.environment["PATH"] = box.home + "/tools:" + box.environment["PATH"];
  const Words session =
      open_session(box, "t", box.policy(R"({"actions": {"path": {"run": ["/usr/bin/printenv", "PATH"]}}})"));
  CHECK_THAT(box.run("sbxctl action path", session).out, mentions(box.home + "/tools"));
  const Json grant = administer(box, Words{"allow", "write", box.home + "/tools"} + session);
  administer(box, {"revoke", grant["id"].text()});
  const std::string path = box.run("sbxctl action path", session).out;
  CHECK_THAT(path, mentions("/usr/bin"));
  CHECK_THAT(path, !mentions(box.home + "/tools"));
}

}  // namespace

}  // namespace sbx::test
