#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/site.hpp"

namespace sbx::test {
namespace {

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
