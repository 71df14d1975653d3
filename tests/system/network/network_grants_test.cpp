#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/site.hpp"

namespace sbx::test {
namespace {

/// Something that no policy allows, of each kind that can be asked for.
struct Wish {
  std::string text;  ///< Shell text that prints "ok" if it gets there.
  std::string right;
  std::string target;
};

/// A site and a Unix socket outside, and a session that may reach neither.
struct Scene {
  Scene() { REQUIRE(unix_server.read_line() == "ready"); }

  [[nodiscard]] Wish wish(const std::string& kind) const {
    if (kind == "socket")
      return {act("socket.socket(AF_UNIX).connect(OUTSIDE + '/s')"), "socket", box.outside + "/s"};
    if (kind == "port")
      return {client("assert echoes(by_name('127.0.0.1', ECHO))"), "host", site.fill("127.0.0.1:$ECHO")};
    return {client("assert echoes(" + kind + "(b'other.test', ECHO))"), "host",
            site.fill("other.test:$ECHO")};
  }

  Sandbox box;
  Site site{box};
  Child unix_server = box.start_bare(
      act("s = socket.socket(AF_UNIX); s.bind(OUTSIDE + '/s'); s.listen(); print('ready'); hold()"));
  Words session = open_session(
      box, "app", site.policy(R"("allowedDomains": ["app.test"], "deniedDomains": ["myapp.test"])"));
};

TEST_CASE_METHOD(Scene, "a host, a port or a socket is asked about in place", "[promise-5]") {
  const std::string kind = GENERATE("by_connect", "by_socks", "by_name", "port", "socket");
  if (kind == "by_name" && !may_look_up_names()) return;
  CAPTURE(kind);
  const Wish wanted = wish(kind);
  Approver user(box);
  for (const std::string choice : {"deny", "once", "session"}) {
    Child run = box.start_run(wanted.text, session);
    const Json question = user.decide(choice);
    CHECK(question["when"].text() == "in-place");
    CHECK(question["kind"].text() == (kind == "socket" ? "socket" : "network"));
    CHECK(question["target"].text() == wanted.target);
    const Finished ran = run.finish();
    CHECK(ran.out == (choice == "deny" ? "EACCES\n" : "ok\n"));
    CHECK(ran.verdict() == (choice == "deny" ? "denied" : "clean"));
    CHECK(ran.result["attempts"].integer() == 1);
  }
  check_prints(box, wanted.text, "ok\n", session);
  CHECK(user.has_no_news());
}

TEST_CASE_METHOD(Scene, "the suggested grant opens a host, a port or a socket until it is revoked",
                 "[promise-4][promise-5]") {
  const Wish wanted = wish(GENERATE("by_connect", "port", "socket"));
  const std::string suggestion =
      check_unreached(box, wanted.text, wanted.target, session)["suggestion"].text();
  CHECK(suggestion.starts_with("sbxctl allow " + wanted.right));
  box.prepare(suggestion);
  check_prints(box, wanted.text, "ok\n", session);
  check_unreached(box, wanted.text, wanted.target, site.policy());
  administer(box, {"revoke", grants(box).at(0)["id"].text()});
  check_unreached(box, wanted.text, wanted.target, session);
}

TEST_CASE_METHOD(Scene, "a denied domain is never asked about, and no grant opens it", "[promise-5]") {
  Approver user(box);
  box.ctl(Words{"allow", "host", "myapp.test"} + session);
  check_unreached(box, "curl -fsS http://myapp.test:$PORT/", site.fill("myapp.test:$PORT"), session);
  CHECK(user.has_no_news());
}

TEST_CASE_METHOD(Scene, "revoking a host closes its connections, and no others", "[promise-1]") {
  const std::string route = GENERATE("by_connect", "by_socks", "by_name");
  if (route == "by_name" && !may_look_up_names()) return;
  const Json grant = administer(box, Words{"allow", "host", "other.test"} + session);
  Child run = box.start_run(client("route = " + route + R"(
granted, kept = route(b'other.test', ECHO), route(b'app.test', ECHO)
print(echoes(granted), echoes(kept)); hold()
print(is_closed(granted), echoes(kept)); route(b'other.test', ECHO)
)"),
                            session);
  REQUIRE(run.read_line() == "True True");
  administer(box, {"revoke", grant["id"].text()});
  CHECK(run.finish().out == "True True\nEACCES\n");
}

TEST_CASE_METHOD(Scene, "a connection to a local port does not outlast its grant", "[promise-1]") {
  const Json grant = administer(box, Words{"allow", "host", site.fill("127.0.0.1:$ECHO")} + session);
  Child run = box.start_run(
      client("s = by_name('127.0.0.1', ECHO); print(echoes(s)); hold(); print(echoes(s))"), session);
  REQUIRE(run.read_line() == "True");
  administer(box, {"revoke", grant["id"].text()});
  // Closing the connection and ending the run would both do.
  CHECK_THAT(run.finish().out, !mentions("True"));
}

TEST_CASE_METHOD(Scene, "denying a host reaches a connection that is kept alive", "[promise-1]") {
  Child run = box.start_run(client(R"(
s = proxy(get(b'app.test')); print(status(s)); until(s, b'\n'); hold()
try: s.sendall(get(b'app.test')); assert s.recv(12) in (b'', b'HTTP/1.1 403')
except ConnectionError: pass
)"),
                            session);
  REQUIRE(run.read_line() == "200");
  administer(box, Words{"deny", "host", "app.test"} + session);
  CHECK(run.finish().out == "ok\n");
  CHECK(site.requests() == 1);
}

TEST_CASE("narrowing an open network ends a run that holds a UDP socket, and sbxctl names it",
          "[promise-1]") {
  Sandbox box;
  const Words policy = box.policy(R"({"network": {"mode": "open"}})");
  const Words session = open_session(box, "app", policy);
  Child holder =
      box.start_run(act("s = socket.socket(AF_INET, SOCK_DGRAM); print('ready'); hold()"), session);
  Child bystander = box.start_run(act("print('ready'); hold()"), session);
  REQUIRE(holder.read_line() == "ready");
  REQUIRE(bystander.read_line() == "ready");
  write_file(policy.at(1), R"({"network": {"mode": "allowlist"}})");
  const Finished reloaded = box.ctl(Words{"policy", "reload"} + session);
  const Finished ended = holder.finish();
  CHECK(ended.status != 0);
  CHECK_THAT(reloaded.err, mentions("The run " + ended.result["run"].text() + " could not be put under"));
  CHECK(bystander.finish().out == "ok\n");
}

TEST_CASE_METHOD(Scene, "a child has its parent's hosts and grants, and can only narrow them",
                 "[promise-5]") {
  const Words parent{"--parent", "app"};
  const Words child = open_session(
      box, "child",
      parent + box.policy(R"({"network": {"deniedDomains": ["app.test:)" + site.fill("$PORT") + R"("]}})"));
  const std::string fetch = "curl -fsS http://app.test:$PORT/";
  check_unreached(box, fetch, site.fill("app.test:$PORT"), child);
  check_prints(box, fetch, "hello\n", session);
  check_prints(box, client("assert echoes(by_connect(b'app.test', ECHO))"), "ok\n", child);
  for (const char* kind : {"by_connect", "port", "socket"}) {
    const Wish wanted = wish(kind);
    check_unreached(box, wanted.text, wanted.target, child);
    administer(box, Words{"allow", wanted.right, wanted.target} + session);
    check_prints(box, wanted.text, "ok\n", child);
  }
}

TEST_CASE_METHOD(Scene, "a child with a wider network than its parent's is not opened", "[promise-5]") {
  const auto open_with = [&](const std::string& members) {
    return box
        .ctl(Words{"session", "open", "child", "--parent", "app"} +
             box.policy(R"({"network": {)" + site.fill(members) + "}}"))
        .status;
  };
  for (const char* members :
       {R"("mode": "open")", R"("allowedDomains": ["other.test"])", R"("allowLocalPorts": [$PORT])",
        R"("allowUnixSockets": ["$OUTSIDE/s"])", R"("hosts": {"app.test": "::1"})"}) {
    CAPTURE(members);
    CHECK(open_with(members) == 2);
  }
  CHECK(open_with(R"("mode": "off")") == 0);
  check_unreached(box, "curl -fsS http://app.test:$PORT/", site.fill("app.test:$PORT"),
                  {"--session", "child"});
}

}  // namespace
}  // namespace sbx::test
