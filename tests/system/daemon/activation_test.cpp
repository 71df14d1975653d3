// The daemon under a service manager, and under upgrades.

#include <unistd.h>

#include <csignal>

#include "platform/posix/files.hpp"
#include "platform/posix/unix_socket.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

/// Returns once it listens. It becomes the daemon at the first connection.
Child activator(Sandbox& box, const Words& names = {"admin", "broker"}) {
  make_private_directory(box.runtime);
  std::string text = "exec systemd-socket-activate -E HOME -E NOTIFY_SOCKET=@" + box.root;
  for (const std::string& name : names) text.append(" -l ").append(box.socket_path(name));
  Child manager = box.start_bare(text + " sbxd");
  for (std::size_t i = 0; i < names.size(); ++i)
    REQUIRE_THAT(manager.read_error_line(), mentions("Listening"));
  return manager;
}

/// Programs that a test may replace.
void use_own_programs(Sandbox& box) {
  box.prepare("cp -r " + stage().programs + " ~/programs");
  box.environment["PATH"] = box.home + "/programs:" + box.environment["PATH"];
}

constexpr const char* replace_programs = "cd ~/programs; for p in *; do cp $p new; mv new $p; done";

TEST_CASE("a service manager starts the daemon, hears that it is ready, and keeps the sockets",
          "[service][promise-5]") {
  Sandbox box;
  Child hearer = box.start_bare(act("s = socket.socket(AF_UNIX, SOCK_DGRAM); s.bind('\\0" + box.root +
                                    "'); print('bound'); print(s.recv(99))"));
  REQUIRE(hearer.read_line() == "bound");
  Child manager = activator(box);
  const Finished ran = box.run("ls /proc/$$/fd; env | grep -c -e ^LISTEN_ -e ^NOTIFY_");
  CHECK(ran.out == "0\n1\n2\n0\n");
  CHECK(hearer.read_line() == "b'READY=1'");
  CHECK(box.daemon() == manager.pid());
  CHECK(box.ctl({"status", "--json"}).json()["activated"].flag());
  CHECK(box.connect("broker").fault_of("grant.list") == "forbidden");
  CHECK(box.connect("admin").fault_of("grant.list") == "none");
  CHECK(box.bare("stat -c %a $XDG_RUNTIME_DIR/sbx/*.sock").out == "600\n600\n");

  const pid_t job = std::stoi(box.run("sleep 600 & echo $!").out);
  manager.signal(SIGTERM);
  const Finished stopped = manager.finish();
  CHECK(stopped.status == 0);
  CHECK_THAT(stopped.err, mentions("shut down"));
  CHECK_FALSE(is_alive(job));
  CHECK(exists(box.socket_path("broker")));
}

TEST_CASE("a daemon that is given other sockets tells its client, and runs nothing", "[service][promise-1]") {
  Sandbox box;
  Child manager = activator(box, GENERATE(Words{"broker"}, Words{"broker", "other"}));
  const Finished ran = box.run("touch ran");
  CHECK(ran.status == 125);
  CHECK_THAT(ran.err, mentions("sbxctl service install"));
  CHECK_FALSE(exists(box.workspace + "/ran"));
  CHECK(manager.finish().status == 2);
}

TEST_CASE("an activated daemon that cannot start tells its client why", "[service]") {
  Sandbox box;
  box.prepare("touch ~/.local/state/sbx");
  Child manager = activator(box);
  CHECK_THAT(box.run("true").err, mentions(".local/state/sbx"));
  CHECK(manager.finish().status == 2);
}

TEST_CASE("a daemon that is started by hand leaves a manager's sockets alone", "[service]") {
  Sandbox box;
  Child manager = activator(box);
  CHECK(box.bare("sbxd --detach").status == 1);
  CHECK(box.daemon() == manager.pid());
}

TEST_CASE("an idle daemon gives way to a service manager that starts later", "[service]") {
  Sandbox box;
  const pid_t first = box.daemon();
  box.prepare("rm $XDG_RUNTIME_DIR/sbx/*.sock");
  Child manager = activator(box);
  REQUIRE(eventually([&] { return box.run("echo hi").out == "hi\n"; }));
  CHECK(eventually([&] { return !is_alive(first); }));
  CHECK(exists(box.socket_path("admin")));
}

TEST_CASE("SIGHUP applies the policy files to open sessions", "[service]") {
  Sandbox box;
  const Words named{"--session", "s"};
  box.run("true", named);
  write_file(box.home + "/.config/sbx/policy.json", R"({"filesystem": {"allowWrite": ["$OUTSIDE"]}})");
  const Words question{"check", "write", box.outside, "--session", "s"};
  CHECK(box.ctl(question).status == 1);
  ::kill(box.daemon(), SIGHUP);
  CHECK(eventually([&] { return box.ctl(question).status == 0; }));
}

TEST_CASE("replacing the programs harms no run, and the old daemon goes once it is unused",
          "[service][promise-2]") {
  Sandbox box;
  use_own_programs(box);
  const Words named{"--session", "s"};
  Child command = box.start_run("echo ready; read; touch inside $OUTSIDE/file", named);
  REQUIRE(command.read_line() == "ready");
  const pid_t old = box.daemon();
  box.prepare(replace_programs);
  CHECK(box.run("echo new", named).out == "new\n");
  CHECK(command.finish("\n").refusals() == Words{"write " + box.outside + "/file"});
  CHECK(exists(box.workspace + "/inside"));
  CHECK(box.daemon() == old);
  box.ctl({"session", "close", "s"});
  CHECK(eventually([&] { return !is_alive(old); }));
  CHECK(box.run("true").status == 0);
}

TEST_CASE("a daemon whose programs were removed still confines", "[service][promise-1]") {
  Sandbox box;
  use_own_programs(box);
  REQUIRE(box.run("true").status == 0);
  box.prepare("rm -r ~/programs");
  const Finished ran = box.run("touch ran; touch $OUTSIDE/f", {"--session", "new"});
  CHECK(ran.verdict() == "denied");
  CHECK(exists(box.workspace + "/ran"));
  CHECK(box.ctl({"shutdown"}).status == 0);
  CHECK(box.run("touch ran").status == 0);
}

TEST_CASE("without a control group of its own the daemon refuses limits", "[service][promise-1]") {
  Sandbox box;
  const std::string key = GENERATE("memoryMegabytes", "processes");
  const Words options = box.policy(R"({"limits": {")" + key + R"(": 100}})");
  const Finished ran = box.run("touch ran", options);
  CHECK(ran.status == 125);
  CHECK_THAT(ran.err, mentions("limits." + key));
  CHECK_FALSE(exists(box.workspace + "/ran"));
  CHECK(box.ctl(Words{"policy", "validate"} + options).status == 1);
  CHECK(box.run("touch ran", box.policy(R"({"limits": {}})")).status == 0);
}

}  // namespace
}  // namespace sbx::test
