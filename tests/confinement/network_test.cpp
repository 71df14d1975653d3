#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/site.hpp"

namespace sbx::test {
namespace {

/// What the proxy answers to a request for each HOST:PORT, as one status if HTTP, CONNECT and SOCKS agree.
std::string statuses(Sandbox& box, const std::string& targets, const Words& policy) {
  return box
      .run("TARGETS=\"" + targets + "\" " + client(R"(
for target in os.environ['TARGETS'].encode().split():
    host, _, port = target.rpartition(b':')
    answers = {status(proxy(request(host, int(port)))) for request in (get, connect)}
    answers.add({0: 200, 2: 403}.get(socks(host, int(port))[1], 502))
    print(*answers, end=' ')
)"),
           policy)
      .out;
}

TEST_CASE("the mode decides what no rule names, and off outranks every rule", "[promise-2]") {
  Sandbox box;
  const Site site(box);
  const auto under = [&](const std::string& mode) {
    return statuses(box, "app.test:$PORT other.test:$PORT 127.0.0.1:$PORT",
                    site.policy(mode + R"("allowedDomains": ["app.test"])"));
  };
  CHECK(under(R"("mode": "off", )") == "403 403 403 ok\n");
  CHECK(under("") == "200 403 403 ok\n");
  CHECK(under(R"("mode": "allowlist", )") == "200 403 403 ok\n");
  CHECK(under(R"("mode": "open", )") == "200 200 200 ok\n");
  CHECK(statuses(box, "app.test:$PORT", site.policy(R"("allowedDomains": [])")) == "403 ok\n");
}

TEST_CASE("a denied host stays denied under a narrower allow and in an open network", "[promise-2]") {
  const std::string allowing =
      GENERATE(R"("allowedDomains": ["app.test", "a.app.test:$PORT"])", R"("mode": "open")");
  Sandbox box;
  const Site site(box);
  const std::string targets = "app.test:$PORT a.app.test:$PORT A.App.Test.:$PORT";
  CHECK(statuses(box, targets, site.policy(allowing)) == "200 200 200 ok\n");
  CHECK(statuses(box, targets, site.policy(allowing + R"(, "deniedDomains": ["*.app.test"])")) ==
        "200 403 403 ok\n");
}

TEST_CASE("a host rule covers the names and the ports that it says", "[promise-2]") {
  Sandbox box;
  const Site site(box);
  const auto under = [&](const std::string& rule) {
    return statuses(box, "app.test:$PORT app.test:$DEAD a.app.test:$PORT b.a.app.test:$PORT myapp.test:$PORT",
                    site.policy(R"("allowedDomains": [)" + to_wire(rule) + "]"));
  };
  CHECK(under("app.test") == "200 502 403 403 403 ok\n");
  CHECK(under("APP.Test.") == "200 502 403 403 403 ok\n");
  CHECK(under("app.test:$PORT") == "200 403 403 403 403 ok\n");
  CHECK(under("*.app.test") == "403 403 200 200 403 ok\n");
  CHECK(under("*.app.test:$DEAD") == "403 403 403 403 403 ok\n");
}

TEST_CASE("no spelling of the loopback address changes a decision", "[promise-2]") {
  Sandbox box;
  const Site site(box);
  const std::string targets =
      "127.0.0.1.:$PORT 127.1:$PORT 2130706433:$PORT 0x7f.0.0.1:$PORT 0177.0.0.1:$PORT "
      "[::ffff:127.0.0.1]:$PORT [::ffff:7f00:1]:$PORT 0.0.0.0:$PORT";
  const std::string refused = "403 403 403 403 403 403 403 403 ok\n";
  CHECK(statuses(box, targets, site.policy()) == refused);
  CHECK(statuses(box, targets, site.policy(R"("mode": "open", "deniedDomains": ["127.0.0.1"])")) == refused);
  CHECK(site.requests() == 0);
  CHECK(statuses(box, targets, site.policy(R"("allowedDomains": ["127.0.0.0/24:$PORT"])")) ==
        "200 200 200 200 200 200 200 200 ok\n");
}

TEST_CASE("a denied address is not reached behind an allowed name", "[promise-2]") {
  Sandbox box;
  const Site site(box);
  const Words policy =
      site.policy(R"("allowedDomains": ["app.test"], "deniedDomains": ["127.0.0.0/8:$PORT"])");
  CHECK(statuses(box, "app.test:$PORT", policy) == "403 ok\n");
  CHECK(site.requests() == 0);
  check_prints(box, client("assert echoes(by_connect(b'app.test', ECHO))"), "ok\n", policy);
}

TEST_CASE("curl reaches an allowed host, and the refusal of another is evidence", "[promise-2][promise-4]") {
  Sandbox box;
  const Site site(box);
  check_unreached(box, "curl -fsS http://other.test:$PORT/", site.fill("other.test:$PORT"), site.policy());
  CHECK(site.requests() == 0);
  check_prints(box, "curl -fsS http://app.test:$PORT/", "hello\n", site.policy());
}

TEST_CASE("a host is approved in place", "[promise-5]") {
  Sandbox box;
  const Site site(box);
  const Words session = open_session(box, "app", site.policy());
  Approver user(box);
  const std::string fetch = "curl -fsS http://other.test:$PORT/";
  for (const std::string choice : {"deny", "session"}) {
    Child run = box.start_run(fetch, session);
    CHECK(user.decide(choice)["when"].text() == "in-place");
    const Finished ran = run.finish();
    CHECK(ran.out == (choice == "deny" ? "" : "hello\n"));
    CHECK(ran.result["attempts"].integer() == 1);
  }
  check_prints(box, fetch, "hello\n", session);
}

/// Python that binds `s` and sets `address`. An abstract name is unique because it holds the folder's.
Words binders() {
  return Words{"s = socket.socket(); s.bind(('127.0.0.1', 0)); address = s.getsockname()",
               "s = socket.socket(); s.bind(('', 0)); address = ('127.0.0.1', s.getsockname()[1])",
               "s = socket.socket(AF_UNIX); address = os.path.abspath('s'); s.bind(address)"} +
         on_linux({"s = socket.socket(AF_UNIX); address = '\\0' + OUTSIDE[-40:]; s.bind(address)"});
}

TEST_CASE("a server outside the session is refused", "[promise-2]") {
  const std::string binder = GENERATE(from_range(binders()));
  Sandbox box;
  Child server = box.start_bare(act(binder + R"(; s.listen()
print('socket.socket(%d).connect(%r)' % (s.family, address)); hold())"));
  const Finished ran = check_refused(box, server.read_line());
  if (!sees_refusals()) return;
  const Json violation = ran.result["violations"][0];
  CHECK(violation["operation"].text() == "connect");
  CHECK(violation["kind"].text() == (binder.find("AF_UNIX") == std::string::npos ? "network" : "socket"));
}

TEST_CASE("a run reaches its own servers", "[promise-3]") {
  const std::string binder = GENERATE(from_range(binders()));
  Sandbox box;
  check_allowed(box, binder + R"(; s.listen()
c = socket.socket(s.family); c.connect(address); s.accept()[0].send(b'hi'); assert c.recv(2) == b'hi')");
}

TEST_CASE("allowUnixSockets opens a socket of the host, and no neighbour", "[promise-2][promise-3]") {
  Sandbox box;
  Child servers = box.start_bare(act(R"(
held = [socket.socket(AF_UNIX) for _ in range(2)]
for s, name in zip(held, ('/agent', '/agent2')): s.bind(OUTSIDE + name); s.listen()
print('ready'); hold())"));
  REQUIRE(servers.read_line() == "ready");
  const Words policy = box.policy(R"({"network": {"allowUnixSockets": ["$OUTSIDE/agent"]}})");
  check_allowed(box, "socket.socket(AF_UNIX).connect(OUTSIDE + '/agent')", policy);
  check_refused(box, "socket.socket(AF_UNIX).connect(OUTSIDE + '/agent2')", "EACCES", policy);
}

TEST_CASE("no datagram reaches a port of the host", "[promise-2]") {
  Sandbox box;
  Child server = box.start_bare(act(R"(
s = socket.socket(AF_INET, SOCK_DGRAM); s.bind(('127.0.0.1', 0)); print(s.getsockname()[1]); print(s.recv(9).decode()))"));
  const std::string send =
      act("socket.socket(AF_INET, SOCK_DGRAM).sendto(sys.argv[2].encode(), ('127.0.0.1', " +
          server.read_line() + "))");
  CHECK(box.run(send + " confined").status == 0);
  // Loopback delivers at once, so that one would be ahead of this one.
  box.prepare(send + " bare");
  CHECK(server.read_line() == "bare");
}

}  // namespace
}  // namespace sbx::test
