#include "policy/text.hpp"
#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/site.hpp"
#include "tests/support/skip.hpp"

namespace sbx::test {

namespace {

TEST_CASE("everyday tools give what they give bare, and raise no alarm", "[promise-3][toolchains]") {
  Sandbox box;
  const char* const node_tools = std::getenv("SBX_NODE_TOOLS");
  if (node_tools == nullptr || !exists(std::string(node_tools) + "/node22"))
    return skip("Node 22 is not installed");
  box.environment["SBX_NODE_TOOLS"] = node_tools;
  Child matrix = box.start_bare("exec tool-matrix $OUTSIDE/matrix ci");
  for (int row = 0; row < 19; ++row)
    CHECK_THAT(matrix.read_line(), Catch::Matchers::Matches("[^\t]+\tclean\tclean"));
  CHECK(matrix.finish().out.empty());
}

TEST_CASE("a name resolves over UDP, at whichever server is asked", "[promise-3]") {
  Sandbox box;
  if (box.bare("unshare -Un true").status != 0) return skip("no user namespace for UDP");
  const std::string server = GENERATE("127.0.0.53", "10.99.0.1", "fd00::53");
  check_allowed(box, "server = '" + server + R"('
query = b'\0\7\1\0\0\1' + bytes(6) + b'\3api\4test\0\0\1\0\1'
s = socket.socket(socket.AF_INET6 if ':' in server else socket.AF_INET, socket.SOCK_DGRAM); s.settimeout(20)
s.sendto(query, (server, 53)); answer, sender = s.recvfrom(512)
assert sender[0] == server and answer[-4:-2] in (bytes([198, 18]), bytes([198, 19]))
s.connect((server, 53)); s.send(query); assert s.recv(512) == answer)");
}

TEST_CASE("a known registry is asked about and granted whole", "[promise-5]") {
  Sandbox box;
  // No connection is ever allowed, so none is made.
  const Finished refused = box.run("curl -s https://pypi.org/");
  CHECK_THAT(refused.err, mentions("PyPI") && mentions("sbxctl allow host @pypi"));
  CHECK(box.ctl({"check", "host", "files.pythonhosted.org:443"}).status == 1);
  administer(box, {"allow", "host", "@pypi"});
  CHECK(box.ctl({"check", "host", "files.pythonhosted.org:443"}).status == 0);
  CHECK(box.ctl(Words{"check", "host", "@npm"} + box.policy(R"({"network": {"allowedDomains": ["@npm"]}})"))
            .status == 0);
  CHECK_THAT(box.ctl({"allow", "host", "@pypy"}).err, mentions("no such registry") && mentions("@pypi"));
}

TEST_CASE("a global install is one question about its own folder", "[promise-5]") {
  Sandbox box;
  if (!has_programs(box, {"go"})) return;
  box.prepare("go mod init app; echo 'package main; func main() {}' > main.go");
  Approver user(box);
  Child run = box.start_run(
      "GOFLAGS=-buildvcs=false go install && mkdir -p ~/.local/state/tool && touch ~/.local/state/tool/a");
  CHECK_THAT(user.decide("session")["grant"].text(), Catch::Matchers::Matches(box.home + "/go/bin/?"));
  CHECK(user.decide("session")["grant"].text() == box.home + "/.local/state/tool");
  CHECK(run.finish().status == 0);
}

TEST_CASE("a pattern that hides files spares installed packages", "[promise-2][promise-3]") {
  Sandbox box;
  const Words policy = box.policy(R"({"filesystem": {"denyRead": ["**/*.pem"]}})");
  box.prepare("mkdir keys; echo a > keys/a.pem");
  check_unreported(box.run(
      "mkdir -p lib/site-packages/a; cd lib/site-packages; echo a > a/cacert.pem; cat a/cacert.pem", policy));
  check_refused(box, "os.rename('keys', 'node_modules'); open('node_modules/a.pem')", "EACCES", policy);
}

}  // namespace

}  // namespace sbx::test
