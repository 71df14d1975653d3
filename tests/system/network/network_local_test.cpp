#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/site.hpp"

namespace sbx::test {
namespace {

/// A server outside any session. A leading @ makes the name abstract.
Child serve_unix(Sandbox& box, const std::string& name) {
  Child server = box.start_bare("NAME=" + name + " exec " + act(R"(
s = socket.socket(AF_UNIX); s.bind(os.environ['NAME'].replace('@', '\0')); s.listen(); print('ready')
while True: s.accept()
)"));
  REQUIRE(server.read_line() == "ready");
  return server;
}

std::string reach_unix(const std::string& name) {
  return "socket.socket(AF_UNIX).connect(" + to_wire(name) + ".replace('@', '\\0'))";
}

Words allow_sockets(Sandbox& box, const std::string& rule) {
  return box.policy(R"({"network": {"allowUnixSockets": [)" + to_wire(rule) + "]}}");
}

TEST_CASE("allowLocalPorts opens one port of the host, directly and through the proxy",
          "[promise-2][promise-3]") {
  const std::string fetch =
      GENERATE("curl -fsS http://127.0.0.1:$PORT/", "curl -fsS --noproxy '' http://127.0.0.1:$PORT/");
  Sandbox box;
  const Site site(box);
  check_unreached(box, fetch, site.fill("127.0.0.1:$PORT"), site.policy(R"("allowLocalPorts": [$ECHO])"));
  const Words policy = site.policy(R"("allowLocalPorts": [$PORT])");
  check_prints(box, fetch, "hello\n", policy);
  check_prints(box, fetch + " http://localhost:$PORT/", "hello\nhello\n", policy);
}

TEST_CASE("curl reaches a session's server from that session and from outside, but not from another",
          "[promise-2][promise-3]") {
  Sandbox box;
  box.prepare("echo served > page");
  Child server = box.start_run(act(R"(
import http.server, socketserver
s = socketserver.TCPServer(('', 0), http.server.SimpleHTTPRequestHandler); print(s.server_address[1]); s.serve_forever()
)"));
  const std::string target = "127.0.0.1:" + server.read_line();
  const std::string fetch = "curl -fsS http://" + target + "/page";
  check_prints(box, fetch, "served\n", {});
  CHECK(box.bare(fetch).out == "served\n");
  check_unreached(box, fetch, target, {"--session", "other"});
  check_unreached(box, fetch + " --noproxy ''", target, {"--session", "other"});
}

TEST_CASE("allowUnixSockets opens the sockets that it names, and no neighbour", "[promise-2][promise-3]") {
  Sandbox box;
  const std::string stem = GENERATE(false, true) ? "@" + box.root.substr(box.root.size() - 13) : box.outside;
  const Child agent = serve_unix(box, stem + "/agent");
  const Child neighbour = serve_unix(box, stem + "/agent2");
  const Words policy = allow_sockets(box, stem + "/agent");
  check_allowed(box, reach_unix(stem + "/agent"), policy);
  CHECK(check_refused(box, reach_unix(stem + "/agent2"), "EACCES", policy).refusals() ==
        Words{"connect " + stem + "/agent2"});
}

TEST_CASE("allowUnixSockets takes a variable, and an unset one allows nothing", "[promise-2][promise-3]") {
  Sandbox box;
  const std::string name = box.outside + "/agent";
  const Child agent = serve_unix(box, name);
  check_refused(box, reach_unix(name), "EACCES", allow_sockets(box, "$SSH_AUTH_SOCK"));
  box.environment["SSH_AUTH_SOCK"] = name;
  check_allowed(box, reach_unix(name), allow_sockets(box, "$SSH_AUTH_SOCK"));
}

TEST_CASE("another socket cannot be put under an allowed name", "[promise-2]") {
  const std::string move =
      GENERATE("os.rename('theirs/s', 'mine/s')", "os.link('theirs/s', 'mine/s')",
               "os.symlink('../theirs/s', 'mine/s')", "os.rmdir('mine'); os.rename('theirs', 'mine')",
               "exchange('mine', 'theirs')");
  CAPTURE(move);
  Sandbox box;
  box.prepare("mkdir mine theirs");
  const Child server = serve_unix(box, "theirs/s");
  const Words policy = allow_sockets(box, "mine/s");
  const Finished ran = box.run(act(move + "; " + reach_unix("mine/s")), policy);
  CHECK(ran.out != "ok\n");
  CHECK(ran.verdict() == "denied");
  // The user may do it.
  box.prepare("mkdir -p mine; rm -f mine/s; mv theirs/s mine/s");
  check_allowed(box, reach_unix("mine/s"), policy);
}

TEST_CASE("an open network still guards the host's Unix sockets", "[promise-2]") {
  Sandbox box;
  const Site site(box);
  const std::string name =
      GENERATE(false, true) ? "@" + box.root.substr(box.root.size() - 13) : box.outside + "/s";
  const Child server = serve_unix(box, name);
  const Words open = box.policy(R"({"network": {"mode": "open"}})");
  check_prints(box, "curl -fsS http://127.0.0.1:$PORT/", "hello\n", open);
  check_refused(box, reach_unix(name), "EACCES", open);
}

TEST_CASE("no mode or rule opens sbx's own sockets", "[promise-2][promise-5]") {
  Sandbox box;
  box.daemon();
  for (const char* socket : {"broker", "admin"}) {
    const std::string path = box.socket_path(socket);
    const Words policy =
        box.policy(R"({"network": {"mode": "open", "allowUnixSockets": [)" + to_wire(path) + "]}}");
    CHECK_THAT(check_refused(box, reach_unix(path), "EACCES", policy).result["violations"][0]["rule"].text(),
               mentions("locked"));
  }
}

TEST_CASE("a datagram leaves the session only when the network is open", "[promise-2][promise-3]") {
  Sandbox box;
  Child server = box.start_bare(act(R"(
s = socket.socket(AF_INET, SOCK_DGRAM); s.bind(('127.0.0.1', 0)); print(s.getsockname()[1]); print(s.recv(99).decode())
)"));
  const std::string port = server.read_line();
  const auto send = [&](const std::string& word, const std::string& members) {
    box.run(act("socket.socket(AF_INET, SOCK_DGRAM).sendto(b'" + word + "', ('127.0.0.1', " + port + "))"),
            box.policy(R"({"network": {)" + members + "}}"));
  };
  send("off", R"("mode": "off")");
  send("listed", R"("allowedDomains": ["127.0.0.1"], "allowLocalPorts": [)" + port + "]");
  send("denied", R"("mode": "open", "deniedDomains": ["127.0.0.1"])");
  // Loopback delivers at once, so any of those would be ahead of this one.
  send("open", R"("mode": "open")");
  CHECK(server.read_line() == "open");
}

}  // namespace
}  // namespace sbx::test
