// These need a delegated control group with both controllers, so they are hidden unless asked for by tag.
// `./dev test-old-kernel limits` makes one, and names it in SBX_TEST_GROUP.

#include "platform/posix/process.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

struct Delegated : Sandbox {
  Delegated() {
    const std::string parent = variable(current_environment(), "SBX_TEST_GROUP");
    REQUIRE_FALSE(parent.empty());
    group = parent + root.substr(root.rfind('/'));
    environment["GROUP"] = group;
    daemon_process.emplace(
        start_bare("mkdir $GROUP && echo $$ > $GROUP/cgroup.procs && exec sbxd --delegated"));
    REQUIRE_THAT(daemon_process->read_error_line(), mentions("listens"));
  }
  Words limited(const std::string& members) { return policy(R"({"limits": {)" + members + "}}"); }

  std::string group;
  std::optional<Child> daemon_process;
};

TEST_CASE("a run that wants more memory than its limit is killed and told so", "[.limits][promise-1]") {
  Delegated box;
  const std::string hungry = "dd if=/dev/zero of=/dev/null bs=80M count=1";
  const Finished ran = box.run(hungry, box.limited(R"("memoryMegabytes": 40)"));
  CHECK(ran.status == 137);
  CHECK(ran.verdict() == "denied");
  CHECK_THAT(ran.err, mentions("limits.memoryMegabytes is 40"));
  const Finished allowed = box.run(hungry, box.limited(R"("memoryMegabytes": 200)"));
  CHECK(allowed.status == 0);
  check_unreported(allowed);
  CHECK(eventually([&] { return box.bare("cd $GROUP; ls -d */").out == "daemon/\n"; }));
}

TEST_CASE("a run cannot have more processes than its limit", "[.limits][promise-1]") {
  Delegated box;
  const std::string many = "exec sh -c 'for i in 1 2 3 4 5 6 7 8; do sleep 600 & done'";
  const Finished ran = box.run(many, box.limited(R"("processes": 5)"));
  CHECK(ran.status != 0);
  CHECK(ran.refusals() == Words{"fork another process or thread"});
  CHECK(box.run(many, box.limited(R"("processes": 12)")).status == 0);
}

TEST_CASE("a command can neither raise nor leave its limits", "[.limits][promise-2]") {
  Delegated box;
  const std::string escape =
      "for f in $GROUP/daemon/cgroup.procs $GROUP/r*/pids.max; do echo $$ > $f && echo wrote; done";
  const Words options =
      box.policy(R"({"filesystem": {"allowWrite": ["/sys/fs"]}, "limits": {"processes": 9}})");
  Child waiting = box.start_run("echo ready; read", options);
  REQUIRE(waiting.read_line() == "ready");
  const Finished ran = box.run("echo tried; " + escape, options);
  CHECK(ran.out == "tried\n");
  CHECK_THAT(box.bare(escape).out, mentions("wrote\nwrote"));
}

TEST_CASE("a higher limit reaches a running command, and a lower one ends it", "[.limits][promise-1]") {
  Delegated box;
  const auto set_limit = [&](const std::string& count) {
    write_file(box.home + "/.config/sbx/policy.json", R"({"limits": {"processes": )" + count + "}}");
    return box.ctl({"policy", "reload", "--json"}).json()["sessions"];
  };
  set_limit("5");
  Child command = box.start_run("echo ready; read", {"--session", "s"});
  REQUIRE(command.read_line() == "ready");
  CHECK(set_limit("50")[0]["endedRuns"].size() == 0);
  CHECK(box.bare("cat $GROUP/r*/pids.max").out == "50\n");
  CHECK(set_limit("20")[0]["endedRuns"].size() == 1);
  CHECK(command.finish().outcome() == "cancelled");
}

}  // namespace
}  // namespace sbx::test
