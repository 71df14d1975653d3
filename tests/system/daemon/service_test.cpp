// `sbxctl service`, against a stand-in for systemctl.

#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

struct Managed : Sandbox {
  Managed() {
    prepare("mkdir ~/tools; ln -s " + stage().tools + "/service-manager ~/tools/systemctl");
    environment["PATH"] = home + "/tools:" + environment["PATH"];
  }
  Finished service(const Words& words) { return ctl(Words{"service"} + words); }
  bool is_activated() { return ctl({"status", "--json"}).json()["activated"].flag(); }

  const std::string units = home + "/.config/systemd/user";
};

TEST_CASE("the service replaces a running daemon, and its removal keeps the policy and the ledger",
          "[service]") {
  Managed box;
  write_file(box.home + "/.config/sbx/policy.json", "{}");
  box.run("echo remembered");
  CHECK_FALSE(box.is_activated());
  CHECK(box.service({"status"}).status == 1);

  REQUIRE(box.service({"install"}).status == 0);
  CHECK(box.is_activated());
  CHECK(box.service({"status", "--json"}).json()["active"].flag());
  CHECK_FALSE(exists(box.units + "/sbx-approver.service"));
  const pid_t daemon = box.daemon();
  CHECK(box.service({"install"}).status == 0);
  CHECK(box.daemon() == daemon);

  CHECK(box.service({"uninstall"}).status == 0);
  CHECK(box.bare("ls " + box.units).out.empty());
  CHECK_THAT(read_file(box.home + "/calls"), mentions("disable sbx.socket"));
  CHECK(exists(box.home + "/.config/sbx/policy.json"));
  CHECK_THAT(box.ctl({"log"}).out, mentions("remembered"));
  CHECK_FALSE(box.is_activated());
  CHECK(box.service({"uninstall"}).status == 0);
}

TEST_CASE("installing the service ends running commands only if forced", "[service]") {
  Managed box;
  Child command = box.start_run("echo ready; exec sleep 600");
  REQUIRE(command.read_line() == "ready");
  const Finished refused = box.service({"install"});
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, mentions("--force"));
  CHECK_FALSE(exists(box.units));
  CHECK(box.service({"install", "--force"}).status == 0);
  CHECK(command.finish().outcome() == "cancelled");
}

TEST_CASE("a service that listens elsewhere is stopped only if forced", "[service]") {
  Managed box;
  REQUIRE(box.service({"install"}).status == 0);
  box.environment["SBX_RUNTIME_DIR"] = box.root + "/r2";
  for (const char* verb : {"install", "uninstall"}) CHECK(box.service({verb}).status == 1);
  CHECK(exists(box.home + "/active"));
  box.environment.erase("SBX_RUNTIME_DIR");
  CHECK(box.service({"uninstall"}).status == 0);
}

TEST_CASE("a unit that is not ours is neither replaced, hidden nor removed", "[service]") {
  Managed box;
  const std::string folder = GENERATE("/.config/systemd/user", "/elsewhere");
  const std::string foreign = box.home + folder + "/sbx.service";
  write_file(foreign, "[Service]\nExecStart=/bin/true\n");
  const Finished refused = box.service({"install", "--force"});
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, mentions(foreign));
  CHECK_FALSE(exists(box.units + "/sbx.socket"));
  CHECK(box.service({"uninstall"}).status == 0);
  CHECK(read_file(foreign) == "[Service]\nExecStart=/bin/true\n");
  box.prepare("rm " + foreign);
  CHECK(box.service({"install"}).status == 0);
}

TEST_CASE("systemd accepts the units, also for an odd path; without a manager they are only written",
          "[service]") {
  Sandbox box;
  const std::string programs = box.home + "/my 100% programs";
  box.prepare("cp -r " + stage().programs + " '" + programs + "'");
  box.environment["PATH"] = programs + ":" + box.environment["PATH"];
  box.environment["XDG_STATE_HOME"] = box.home + "/odd %h state";
  const Finished installed = box.ctl({"service", "install", "--approver"});
  CHECK(installed.status == 1);
  CHECK_THAT(installed.out, mentions("not started"));
  const Finished verified = box.bare(
      "cd ~/.config/systemd/user; systemd-analyze --user --man=no verify ./sbx.socket ./sbx.service "
      "./sbx-approver.service");
  CHECK(verified.status == 0);
  CHECK_THAT(verified.err, !mentions("sbx.s") && !mentions("sbx-approver"));
  CHECK_THAT(read_file(box.home + "/.config/systemd/user/sbx.service"), mentions("odd %%h state"));
  CHECK(box.run("echo hi").out == "hi\n");
  check_refused(box, "open(HOME + '/.config/systemd/user/sbx.service', 'a')", "EACCES",
                {"--profile", "home"});
}

}  // namespace
}  // namespace sbx::test
