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
  const std::string host = GENERATE("127.0.0.1.", "127.1", "2130706433", "0x7f.0.0.1", "0177.0.0.1",
                                    "[::ffff:127.0.0.1]", "[::ffff:7f00:1]", "0.0.0.0");
  CAPTURE(host);
  Sandbox box;
  const Site site(box);
  const std::string target = host + ":$PORT";
  CHECK(statuses(box, target, site.policy()) == "403 ok\n");
  CHECK(statuses(box, target, site.policy(R"("mode": "open", "deniedDomains": ["127.0.0.1"])")) ==
        "403 ok\n");
  CHECK(site.requests() == 0);
  CHECK(statuses(box, target, site.policy(R"("allowedDomains": ["127.0.0.0/24:$PORT"])")) == "200 ok\n");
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

TEST_CASE("a host pattern that would allow everything is a policy error", "[promise-2]") {
  Sandbox box;
  const auto with = [&](const std::string& rule) {
    return box.run("true", box.policy(R"({"network": {"allowedDomains": [)" + to_wire(rule) + "]}}"));
  };
  for (const char* rule : {"*", "*:443", "*.", "", "::/0", "*app.test", "http://app.test", "app.test:0"}) {
    const Finished ran = with(rule);
    CAPTURE(rule);
    CHECK(ran.status == 125);
    CHECK_THAT(ran.err, mentions("allowedDomains"));
  }
  CHECK(with("*.app.test").status == 0);
}

TEST_CASE("check host says whether a host is allowed, and by which rule", "[promise-4]") {
  Sandbox box;
  const Site site(box);
  const Words session = open_session(
      box, "app", site.policy(R"("allowedDomains": ["*.app.test"], "deniedDomains": ["b.a.app.test"])"));
  const auto explains = [&](const char* host, int status, const char* reason) {
    const Finished checked = box.ctl(Words{"check", "host", host} + session);
    CHECK(checked.status == status);
    CHECK_THAT(checked.out + checked.err, mentions(reason));
  };
  explains("A.app.test.:443", 0, "allowedDomains *.app.test");
  explains("b.a.app.test", 1, "deniedDomains b.a.app.test");
  explains("other.test", 1, "not among the allowed hosts");
  explains("no host", 2, "host");
}

TEST_CASE("the ledger counts each host's connections and bytes", "[promise-4]") {
  Sandbox box;
  const Site site(box);
  const Finished ran = box.run(client(R"(
for route in (by_connect, by_socks):
    s = route(b'app.test', ECHO); s.sendall(b'x' * 1000); s.shutdown(socket.SHUT_WR); rest(s)
by_connect(b'other.test', ECHO)
)"),
                               site.policy());
  std::vector<Json> traffic = ledger(box);
  std::erase_if(traffic, [](const Json& entry) { return entry["type"].text() != "traffic"; });
  REQUIRE(column(traffic, "target") == Words{site.fill("app.test:$ECHO")});
  CHECK(traffic[0]["run"].text() == ran.result["run"].text());
  CHECK(traffic[0]["connections"].integer() == 2);
  CHECK(traffic[0]["bytesSent"].integer() == 2000);
  CHECK(traffic[0]["bytesReceived"].integer() == 2006);
}

TEST_CASE("no query reaches the resolver for a name that is not allowed", "[promise-2]") {
  Sandbox box;
  if (!may_look_up_names()) return;
  if (box.bare("unshare --user --net true").status != 0)
    return skip("this user may make no network namespace");
  box.environment["POLICY"] =
      box.policy(R"({"network": {"allowedDomains": ["allowed.test", "inward.test"]}})").at(1);
  box.environment["LOOKUPS"] = R"(
for route in '' --proxytunnel '--socks5-hostname 127.0.0.1:1018' '--noproxy secret.test'; do
  curl -s $route http://secret.test/
done
getent hosts secret.test; RES_OPTIONS='timeout:1 attempts:1' getent hosts secret.test
curl -s http://allowed.test/; curl -s http://inward.test/)";
  // Port 53 takes a privilege, so the resolver and the daemon get a network of their own.
  const Finished ran = box.bare("unshare --user --map-current-user --keep-caps --net " + act(R"(
import subprocess, threading
udp = socket.socket(AF_INET, SOCK_DGRAM)
fcntl.ioctl(udp, 0x8914, struct.pack('16sH22x', b'lo', 1))  # SIOCSIFFLAGS, IFF_UP
udp.bind(('127.0.0.1', 53)); tcp = socket.create_server(('127.0.0.1', 53)); tcp.setblocking(False)
checked(libc.prctl(47, 4, 0, 0, 0))  # PR_CAP_AMBIENT_CLEAR_ALL
asked = set()
def resolve():
    while True:
        query, peer = udp.recvfrom(512)
        name = query[13:13 + query[12]].decode(); asked.add(name)
        question = query[12:query.index(0, 12) + 5]
        found = name == 'inward' and question[-3] == 1
        answer = b'\xc0\x0c' + struct.pack('>HHIH4B', 1, 1, 0, 4, 127, 0, 0, 1) if found else b''
        udp.sendto(query[:2] + struct.pack('>5H', 0x8180, 1, found, 0, 0) + question + answer, peer)
threading.Thread(target=resolve, daemon=True).start()
subprocess.run(['sbxctl', 'run', '--policy', os.environ['POLICY'], '-c', os.environ['LOOKUPS']], stdout=2)
print(*sorted(asked))
tcp.accept()
)"));
  CAPTURE(ran.err);
  CHECK(ran.out == "allowed inward\nEAGAIN\n");
  CHECK_THAT(ran.err, mentions("no address was found for allowed.test"));
  CHECK_THAT(ran.err, mentions("it leads to 127.0.0.1, which is not public"));
}

}  // namespace
}  // namespace sbx::test
