#include <csignal>
#include <set>

#include "platform/posix/files.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/unix_socket.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

Json sessions_of(Sandbox& box) { return box.ctl({"session", "list", "--json"}).json()["sessions"]; }

TEST_CASE("racing first clients get one daemon and one session") {
  Sandbox box;
  std::vector<Child> clients;
  clients.reserve(12);
  while (clients.size() < 12) clients.push_back(box.start_run("echo $TMPDIR"));
  std::set<std::string> said;
  for (Child& client : clients) {
    const Finished ran = client.finish();
    CHECK(ran.status == 0);
    said.insert(ran.out);
  }
  CHECK(said.size() == 1);
  CHECK(living_children(::getpid()) == std::vector{box.daemon()});
}

TEST_CASE("a daemon keeps the warden that it started with") {
  Sandbox box;
  box.prepare("cp -r " + stage().programs + " ../bin; ../bin/sbxd --detach");
  box.prepare("cp /bin/false ../bin/new; mv ../bin/new ../bin/sbx-warden");
  const Finished ran = box.run("echo hi; touch $OUTSIDE/file");
  CHECK(ran.out == "hi\n");
  CHECK(ran.result["verdict"].text() == "denied");
}

TEST_CASE("a subscriber gets the open sessions, and then each event after them") {
  Sandbox box;
  box.prepare("sbxctl session open app");
  Wire wire = box.connect();
  const Json snapshot = wire.call("events.subscribe")["result"];
  CHECK(snapshot["sessions"][0]["name"].text() == "app");
  box.run("true", {"--session", "app"});
  const std::int64_t first = snapshot["sequence"].integer();
  CHECK(wire.await("event")["sequence"].integer() == first + 1);
  CHECK(wire.await("event")["sequence"].integer() == first + 2);
}

TEST_CASE("a second daemon leaves the first in place") {
  Sandbox box;
  const pid_t first = box.daemon();
  const Finished second = box.bare("sbxd");
  CHECK(second.status == 1);
  CHECK_THAT(second.err, mentions("already"));
  CHECK(box.daemon() == first);
}

TEST_CASE("stale sockets are replaced") {
  Sandbox box;
  const pid_t first = box.daemon();
  ::kill(first, SIGKILL);
  REQUIRE(eventually([&] { return !is_alive(first); }));
  REQUIRE(exists(box.socket_path("broker")));
  CHECK(box.ctl({"status"}).status == 1);
  CHECK(box.run("echo hi").out == "hi\n");
}

TEST_CASE("a client that a dying daemon hangs up on starts a new one") {
  const bool reads_first = GENERATE(false, true);
  Sandbox box;
  make_private_directory(box.runtime);
  Fd listener = listen_at(box.socket_path("broker"));
  Child run = box.start_run("echo hi");
  Inflow connection;
  REQUIRE(eventually([&] { return static_cast<bool>(connection.fd = try_accept(listener.get())); }));
  listener.close();
  if (reads_first) CHECK_THAT(connection.line().value_or(""), mentions("hello"));
  connection.fd.close();
  const Finished ran = run.finish();
  CHECK(ran.out == "hi\n");
  CHECK(ran.err.empty());
}

TEST_CASE("a runtime directory may be missing, and longer than a socket's address") {
  Sandbox box;
  const std::string chosen = box.root + "/" + std::string(150, 'r') + "/sockets";
  box.environment["SBX_RUNTIME_DIR"] = chosen;
  CHECK(box.run("echo hi").out == "hi\n");
  CHECK(box.bare("cd $SBX_RUNTIME_DIR; stat -c %a . broker.sock admin.sock").out == "700\n600\n600\n");
}

TEST_CASE("without a usable XDG_RUNTIME_DIR the sockets go to a private fallback") {
  // The fallback is one for each user, and an ordinary user's real daemon may be there.
  if (!stage().isolated && exists(fallback_runtime_directory()))
    return skip("the fallback directory is in use");
  Sandbox box;
  box.environment["XDG_RUNTIME_DIR"] = box.root + "/gone";
  CHECK(box.run("echo hi").out == "hi\n");
  CHECK(box.ctl({"status", "--json"}).json()["runtimeDirectory"].text() == fallback_runtime_directory());
  CHECK(box.ctl({"shutdown"}).status == 0);
  remove_tree(fallback_runtime_directory());
}

TEST_CASE("both sides refuse a runtime directory that is not private", "[promise-1][promise-5]") {
  Sandbox box;
  box.prepare(GENERATE("mkdir -m 755 ../run/sbx", "mkdir -m 700 ../real; ln -s ../real ../run/sbx"));
  const Finished client = box.run("touch ran");
  CHECK(client.status == 125);
  CHECK_THAT(client.err, mentions(box.runtime));
  CHECK_FALSE(exists(box.workspace + "/ran"));
  const Finished daemon = box.bare("sbxd");
  CHECK(daemon.status == 2);
  CHECK_THAT(daemon.err, mentions(box.runtime));
}

TEST_CASE("shutdown spares running commands unless forced, and then leaves nothing", "[promise-6]") {
  Sandbox box;
  Child command = box.start_run("echo $$; echo $TMPDIR; exec sleep 600");
  const pid_t process = std::stoi(command.read_line());
  const std::string temporary = command.read_line();
  CHECK(box.ctl({"shutdown"}).status == 1);
  CHECK(is_alive(process));
  CHECK(box.ctl({"shutdown", "--force", "--json"}).json()["stopped"].flag());
  CHECK_FALSE(is_alive(process));
  CHECK_FALSE(exists(temporary));
  CHECK_FALSE(exists(box.socket_path("broker")));
  CHECK(command.finish().outcome() == "cancelled");
}

TEST_CASE("SIGTERM stops the daemon cleanly", "[promise-6]") {
  Sandbox box;
  const pid_t job = std::stoi(box.run("sleep 600 & echo $!").out);
  const pid_t daemon = box.daemon();
  ::kill(daemon, SIGTERM);
  REQUIRE(eventually([&] { return !is_alive(daemon); }));
  CHECK_FALSE(is_alive(job));
  CHECK_FALSE(exists(box.socket_path("broker")));
}

TEST_CASE("naming a session with other options is an error, and leaving them out is not",
          "[promise-1][promise-5]") {
  Sandbox box;
  const Words named{"--session", "s"};
  const Words narrow = box.policy(R"({"filesystem": {"denyWrite": ["kept"]}})");
  REQUIRE(box.run("true", named + narrow).status == 0);
  for (const Words& other : {box.policy("{}"), Words{"--workspace", box.outside}}) {
    const Finished ran = box.run("touch ran", named + other);
    CHECK(ran.status == 125);
    CHECK_THAT(ran.err, mentions("sbxctl session close s"));
  }
  CHECK_FALSE(exists(box.workspace + "/ran"));
  CHECK(box.run("true", named + narrow).status == 0);
  check_refused(box, "open('kept', 'w')", "EACCES", named);
}

TEST_CASE("runs with the same work tree and options share a session") {
  Sandbox box;
  const auto session = [&](const Words& options) {
    return box.run("true", options).result["session"].text();
  };
  const std::string first = session({});
  box.prepare("mkdir sub");
  box.directory += "/sub";
  CHECK(session({}) == first);
  CHECK(session(box.policy("{}")) != first);
  CHECK(session({"--workspace", box.outside}) != first);
}

TEST_CASE("a session's temporary directory lasts as long as the session", "[promise-6]") {
  Sandbox box;
  const Words named{"--session", "s"};
  const std::string temporary = box.run(R"(cd $TMPDIR; echo kept > file; ln -s "$OUTSIDE" link
                                           mkdir -p closed/deep; chmod 0 closed; printf $TMPDIR)",
                                        named)
                                    .out;
  write_file(box.outside + "/file", "");
  CHECK(box.run("cat $TMPDIR/file", named).out == "kept\n");
  CHECK(read_file(temporary + "/file") == "kept\n");
  CHECK(box.ctl({"session", "close", "s"}).status == 0);
  CHECK_FALSE(exists(temporary));
  CHECK(exists(box.outside + "/file"));
}

TEST_CASE("only idle sessions without a name are collected", "[promise-6]") {
  Sandbox box;
  box.prepare("sbxd --detach --idle-seconds 1");
  box.run("true", {"--session", "named"});
  Child busy = box.start_run("echo ready; read", box.policy("{}"));
  REQUIRE(busy.read_line() == "ready");
  const std::string temporary = box.run("printf $TMPDIR").out;
  REQUIRE_FALSE(temporary.empty());
  CHECK(eventually([&] { return !exists(temporary); }));
  CHECK(sessions_of(box).size() == 2);
  CHECK(busy.finish("\n").status == 0);
}

TEST_CASE("an edit to the user's policy reaches the next run, under a new identity", "[promise-1]") {
  Sandbox box;
  const Finished before = box.run("touch file");
  write_file(box.home + "/.config/sbx/policy.json", R"({"filesystem": {"denyWrite": ["file"]}})");
  const Finished after = check_refused(box, "open('file', 'w')");
  CHECK(before.status == 0);
  CHECK(after.result["policy"].text() != before.result["policy"].text());
}

TEST_CASE("a policy file that a command wrote widens nothing", "[promise-5]") {
  Sandbox box;
  write_file(box.workspace + "/mine.json", "{}");
  const Words options{"--policy", "mine.json"};
  box.run(R"(echo '{"filesystem": {"allowWrite": ["../outside"]}}' > mine.json)", options);
  check_refused(box, "open(OUTSIDE + '/new', 'w')", "EACCES", options);
}

}  // namespace
}  // namespace sbx::test
