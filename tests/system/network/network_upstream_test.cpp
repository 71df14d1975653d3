#include "tests/support/checks.hpp"
#include "tests/support/site.hpp"

namespace sbx::test {
namespace {

/// The user's own proxy: tinyproxy, on the port $DEAD, which wants a password.
Child start_upstream(Sandbox& box) {
  box.prepare(R"(printf '%s\n' "Port $DEAD" 'Listen 127.0.0.1' 'BasicAuth user hunter2' 'LogLevel Connect' \
  "LogFile \"$OUTSIDE/upstream.log\"" > $OUTSIDE/upstream.conf)");
  Child upstream = box.start_bare("exec tinyproxy -d -c $OUTSIDE/upstream.conf");
  REQUIRE(eventually([&] { return box.bare(client("by_name('127.0.0.1', DEAD)")).out == "ok\n"; }));
  return upstream;
}

void name_upstream(Sandbox& box, const Site& site, const std::string& password) {
  for (const char* name : {"http_proxy", "HTTPS_PROXY", "npm_config_proxy"})
    box.environment[name] = site.fill("http://user:" + password + "@127.0.0.1:$DEAD");
}

/// It logs a request before it serves it.
int requests_upstream(Sandbox& box) {
  return std::stoi(box.bare("grep -c 'Request (' $OUTSIDE/upstream.log").out);
}

TEST_CASE("allowed connections go through the user's proxy, with its credentials", "[promise-2][promise-3]") {
  const std::string route =
      GENERATE("", "--proxytunnel", "--socks5-hostname 127.0.0.1:1018", "--noproxy '*'");
  Sandbox box;
  if (!has_programs(box, {"tinyproxy"}) || (route.starts_with("--noproxy") && !may_look_up_names())) return;
  const Site site(box);
  const Child upstream = start_upstream(box);
  name_upstream(box, site, "hunter%32");
  const Words policy = site.policy();
  check_unreached(box, "curl -fsS http://other.test:$PORT/ " + route, site.fill("other.test:$PORT"), policy);
  CHECK(requests_upstream(box) == 0);
  check_prints(box, "curl -fsS http://app.test:$PORT/ " + route, "hello\n", policy);
  CHECK(requests_upstream(box) == 1);
}

TEST_CASE("the user's exceptions go around their proxy, and not around the policy",
          "[promise-2][promise-3]") {
  Sandbox box;
  if (!has_programs(box, {"tinyproxy"})) return;
  const Site site(box);
  const Child upstream = start_upstream(box);
  name_upstream(box, site, "hunter2");
  box.environment["NO_PROXY"] = "other.test, .app.test";
  const Words policy = site.policy(R"("allowedDomains": ["a.app.test", "myapp.test"])");
  check_prints(box, "curl -fsS http://a.app.test:$PORT/", "hello\n", policy);
  check_unreached(box, "curl -fsS http://other.test:$PORT/", site.fill("other.test:$PORT"), policy);
  CHECK(requests_upstream(box) == 0);
  check_prints(box, "curl -fsS http://myapp.test:$PORT/", "hello\n", policy);
  CHECK(requests_upstream(box) == 1);
}

TEST_CASE("the credentials of the user's proxy reach no command, server or log", "[promise-2]") {
  const std::string mode = GENERATE("allowlist", "open");
  Sandbox box;
  if (!has_programs(box, {"tinyproxy"})) return;
  const Site site(box);
  const Child upstream = start_upstream(box);
  name_upstream(box, site, "hunter2");
  const Finished ran = box.run("env; cat /proc/$PPID/environ; curl -fsSi http://app.test:$PORT/headers",
                               site.policy(R"("allowedDomains": ["app.test"], "mode": )" + to_wire(mode)));
  CHECK_THAT(ran.out, mentions("tinyproxy"));
  const std::string all = ran.out + ran.err + ran.result.dump() + box.ctl({"log", "--json"}).out;
  CHECK_THAT(all, !mentions("hunter2"));
  CHECK_THAT(all, !mentions("dXNlcjpodW50ZXIy"));
}

constexpr const char* both_requests =
    "print(status(proxy(get(b'app.test'))), status(proxy(connect(b'app.test', PORT))))";

TEST_CASE("a dead upstream proxy is a 502, and no violation", "[promise-4]") {
  Sandbox box;
  const Site site(box);
  name_upstream(box, site, "hunter2");
  const Words policy = site.policy();
  check_prints(box, client(both_requests), "502 502\nok\n", policy);
  const Finished failed = box.run("curl -sS --fail-with-body http://app.test:$PORT/", policy);
  CHECK_THAT(failed.err, mentions("network failure"));
  CHECK_THAT(failed.out + failed.err, !mentions("hunter2"));
  CHECK(site.requests() == 0);
}

TEST_CASE("a password that the upstream proxy rejects is no violation", "[promise-4]") {
  Sandbox box;
  if (!has_programs(box, {"tinyproxy"})) return;
  const Site site(box);
  const Child upstream = start_upstream(box);
  name_upstream(box, site, "wrong");
  // Some versions of tinyproxy answer 401, which cannot be told from a server's own answer.
  check_prints(box,
               client("assert status(proxy(get(b'app.test'))) in (401, 502); "
                      "print(status(proxy(connect(b'app.test', PORT))))"),
               "502\nok\n", site.policy());
  CHECK(site.requests() == 0);
}

}  // namespace
TEST_CASE("a non-blocking connect stays in progress until the real one has ended", "[promise-3]") {
  const auto [reply, outcome] = GENERATE(table<std::string, std::string>({{"200", "0"}, {"502", "111"}}));
  Sandbox box;
  if (!may_look_up_names()) return;
  const Site site(box);
  Child upstream = box.start_bare(R"py(exec python3 -uc '
import os, socket, time
server = socket.create_server(("127.0.0.1", int(os.environ["DEAD"]))); print("up")
peer = server.accept()[0]; peer.recv(999)
while not os.path.exists("go"): time.sleep(.01)
peer.send(b"HTTP/1.0 )py" + reply +
                                  R"py( x\r\n\r\n"); peer.recv(1)')py");
  REQUIRE(upstream.read_line() == "up");
  name_upstream(box, site, "any");
  const Finished ran = box.run(R"py(python3 -c '
import select, socket
s = socket.socket(); s.setblocking(False)
print(s.connect_ex(("app.test", 80)), select.select([], [s], [], .1)[1])
open("go", "w"); select.select([], [s], [], 60)
print(s.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))')py",
                               site.policy());
  CHECK(ran.out == "115 []\n" + outcome + "\n");
}

}  // namespace sbx::test
