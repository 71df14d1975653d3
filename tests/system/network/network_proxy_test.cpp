#include "tests/support/checks.hpp"
#include "tests/support/site.hpp"

namespace sbx::test {
namespace {

void check_client(const std::string& python, const std::string& expected = "ok\n") {
  Sandbox box;
  const Site site(box);
  check_prints(box, client(python), expected, site.policy());
}

TEST_CASE("a 403 says what to ask for", "[promise-4]") {
  Sandbox box;
  const Site site(box);
  const Finished ran = box.run("curl -si http://other.test:$PORT/", site.policy());
  CHECK(ran.out.starts_with("HTTP/1.1 403 "));
  CHECK_THAT(ran.out, mentions("sbxctl allow host other.test"));
  CHECK_THAT(ran.out, mentions(ran.result["violations"][0]["suggestion"].text()));
}

TEST_CASE("each request on a kept-alive connection is judged", "[promise-2]") {
  const std::string requests =
      GENERATE("s = proxy()\nfor host in hosts: s.sendall(get(host)); print(status(s)); until(s, b'\\n')",
               "s = proxy(b''.join(map(get, hosts)))\nfor host in hosts: print(status(s)); until(s, b'\\n')");
  Sandbox box;
  const Site site(box);
  const Finished ran =
      box.run(client("hosts = b'app.test', b'app.test', b'other.test'\n" + requests), site.policy());
  CHECK(ran.out == "200\n200\n403\nok\n");
  CHECK(ran.refusals() == Words{site.fill("connect other.test:$PORT")});
  CHECK(site.requests() == 2);
}

TEST_CASE("a redirect is judged like any request", "[promise-2]") {
  Sandbox box;
  const Site site(box);
  const Words policy = site.policy();
  const std::string follow = "curl -fsSL http://app.test:$PORT/redirect?http://";
  check_unreached(box, follow + "other.test:$PORT/", site.fill("other.test:$PORT"), policy);
  check_prints(box, follow + "app.test:$PORT/", "hello\n", policy);
}

TEST_CASE("a server sees the host that was judged, and no field meant for the proxy", "[promise-2]") {
  check_client(R"(
fields = b'Host: other.test\r\nProxy-Authorization: Basic eDp5\r\nX-Kept: yes\r\nConnection: close\r\n'
seen = rest(proxy(get(b'app.test', fields=fields, path=b'/headers')))
assert b'Host: app.test:%d\n' % PORT in seen and b'X-Kept: yes' in seen, seen
assert b'other.test' not in seen and b'Proxy-' not in seen, seen
)");
}

TEST_CASE("the fields that Connection names go no further, either way", "[promise-3]") {
  check_client(R"(
fields = b'Connection: X-One, close\r\nconnection: x-two\r\nx-one: 1\r\nX-Two: 2\r\nX-Kept: yes\r\n'
seen = rest(proxy(get(b'app.test', fields=fields, path=b'/headers'))).lower()
assert b'x-kept: yes' in seen and b'x-one' not in seen and b'x-two' not in seen, seen
reply = rest(proxy(get(b'app.test', fields=b'Connection: close\r\n', path=b'/hop')))
assert b'X-Kept: yes' in reply and b'X-Hop' not in reply and reply.endswith(b'hello'), reply
# The body's length is never dropped, or the body would be read as a request.
post = get(b'app.test', fields=b'Connection: close, Content-Length\r\nContent-Length: 2\r\n', path=b'/headers')
assert b'Content-Length: 2\n' in rest(proxy(post.replace(b'GET', b'POST') + b'ab'))
)");
}

TEST_CASE("an interim reply reaches only a client of HTTP/1.1", "[promise-3]") {
  check_client(R"(
request = get(b'app.test', fields=b'Connection: close\r\n', path=b'/hints')
s = proxy(request)
assert (status(s), status(s), rest(s)) == (103, 200, b'hello')
s = proxy(request.replace(b'HTTP/1.1', b'HTTP/1.0'))
assert (status(s), rest(s)) == (200, b'hello')
)");
}

TEST_CASE("a tunnel carries much both ways, and the answer to a half-close", "[promise-3]") {
  const std::string route = GENERATE("by_connect", "by_socks", "by_name");
  if (route == "by_name" && !may_look_up_names()) return;
  check_client("s = " + route + R"((b'app.test', ECHO)
import threading
data = b'x' + os.urandom(8 << 20)
threading.Thread(target=lambda: (s.sendall(data), s.shutdown(socket.SHUT_WR))).start()
assert rest(s) == data + b'bye'
)");
}

TEST_CASE("bytes sent right behind a CONNECT are not lost", "[promise-3]") {
  check_client(R"(
s = proxy(connect(b'app.test', ECHO) + b'early '); s.shutdown(socket.SHUT_WR)
print(status(s), rest(s).decode())
)",
               "200 early bye\nok\n");
}

TEST_CASE("a WebSocket upgrade becomes a tunnel", "[promise-3]") {
  check_client(R"(
s = proxy(get(b'app.test', fields=b'Connection: keep-alive, Upgrade\r\nUpgrade: websocket\r\n', path=b'/socket'))
head = until(s, b'\r\n\r\n')
assert head.startswith(b'HTTP/1.1 101') and b'Upgrade: websocket' in head and b'Connection: Upgrade' in head, head
assert until(s, b'first') == b'first' and echoes(s) and echoes(s)
s.shutdown(socket.SHUT_WR); assert rest(s) == b''
)");
}

TEST_CASE("large bodies pass whole, however their end is marked", "[promise-3]") {
  Sandbox box;
  const Site site(box);
  const std::string digest = box.bare("head -c 20000000 /dev/urandom | tee $OUTSIDE/large | sha256sum").out;
  const Words policy = site.policy();
  for (const std::string framing : {"sized", "chunked", "unsized"})
    check_prints(box, "curl -fsS http://app.test:$PORT/" + framing + "/large | sha256sum", digest, policy);
  for (const std::string upload : {"-T $OUTSIDE/large", "-T - < $OUTSIDE/large",
                                   "-H Expect: -T - < $OUTSIDE/large", "-0 -T $OUTSIDE/large"})
    check_prints(box, "curl -fsS http://app.test:$PORT/digest " + upload, digest, policy);
}

TEST_CASE("a client that expects 100 Continue gets it before it sends its body", "[promise-3]") {
  check_client(R"(
s = proxy(b'PUT http://app.test:%d/ HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 4\r\n\r\n' % PORT)
print(status(s)); s.sendall(b'body'); print(status(s))
)",
               "100\n200\nok\n");
}

TEST_CASE("the answer to HEAD has a length and no body", "[promise-3]") {
  check_client(R"(
s = proxy(get(b'app.test').replace(b'GET', b'HEAD'))
assert b'Content-Length: 6' in until(s, b'\r\n\r\n')
s.sendall(get(b'app.test')); assert status(s) == 200 and until(s, b'\n') == b'hello\n'
)");
}

TEST_CASE("a connection stays usable after uploads and after answers without a body", "[promise-3]") {
  check_client(R"(
s = proxy()
for _ in range(20):
    s.sendall(get(b'app.test', fields=b'Content-Length: 4\r\n') + b'body')
    assert status(s) == 200 and until(s, b'\n') == b'hello\n'
    for code in (204, 304):
        s.sendall(get(b'app.test', path=b'/empty/%d' % code)); assert status(s) == code
)");
}

TEST_CASE("an answer that comes before the upload has ended arrives", "[promise-3]") {
  check_client(R"(
s = proxy(get(b'app.test', fields=b'Content-Length: 1000000\r\n', path=b'/impatient') + b'beginning')
print(status(s), rest(s).decode(), end='')
)",
               "413 too large\nok\n");
}

TEST_CASE("what a command sends just before it exits is delivered", "[promise-3]") {
  const std::string route = GENERATE("by_connect", "by_socks", "by_name");
  Sandbox box;
  if (route == "by_name" && !may_look_up_names()) return;
  const Site site(box);
  // It reads only once the run has returned.
  Child sink =
      box.start_bare(client("s = socket.create_server(('127.0.0.1', DEAD)); print('ready'); hold(); "
                            "print(len(rest(s.accept()[0])))"));
  REQUIRE(sink.read_line() == "ready");
  check_prints(box, client(route + "(b'app.test', DEAD).sendall(b'x' * 30000); os._exit(0)"), "",
               site.policy());
  CHECK(sink.finish().out == "30000\nok\n");
}

TEST_CASE("IPv6 is reached by name and by address, once allowed", "[promise-2][promise-3]") {
  Sandbox box;
  const Site site(box);
  if (site.fill("$PORT6") == "0") return skip("there is no IPv6 loopback");
  const Words strict = site.policy();
  const Words allowing = site.policy(R"("allowedDomains": ["six.test", "[0:0:0:0:0:0:0:1]:$PORT6"])");
  for (const std::string host : {"six.test", "[::1]"}) {
    for (const char* route :
         {"", "--noproxy ''", "--noproxy '' -p", "--noproxy '' --socks5-hostname 127.0.0.1:1018"}) {
      const std::string fetch = "curl -gfsS http://" + host + ":$PORT6/ " + route;
      check_unreached(box, fetch, site.fill(host + ":$PORT6"), strict);
      check_prints(box, fetch, "hello\n", allowing);
    }
  }
}

TEST_CASE("a connect that does not block ends as it does bare", "[promise-3]") {
  Sandbox box;
  if (!may_look_up_names()) return;
  const Site site(box);
  const std::string attempt = client(R"(
import select
for port in (ECHO, DEAD):
    s = socket.socket(); s.setblocking(False)
    first = s.connect_ex((os.environ['HOST'], port)); select.select([], [s], [])
    error = s.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR); s.setblocking(True)
    print(errno.errorcode[first], errno.errorcode[error] if error else echoes(s))
)");
  const std::string expected = "EINPROGRESS True\nEINPROGRESS ECONNREFUSED\nok\n";
  CHECK(box.bare("HOST=127.0.0.1 " + attempt).out == expected);
  check_prints(box, "HOST=app.test " + attempt, expected, site.policy());
  check_prints(box, "HOST=127.0.0.1 " + attempt, expected, site.policy(R"("allowLocalPorts": [$ECHO])"));
}

TEST_CASE("a server that is down or silent is a network failure, and no violation", "[promise-4]") {
  Sandbox box;
  const Site site(box);
  const Words policy = site.policy();
  check_prints(box, client(R"(
print(status(proxy(get(b'app.test', DEAD))), status(proxy(connect(b'app.test', DEAD))), socks(b'app.test', DEAD)[1],
      status(proxy(get(b'app.test', path=b'/silence'))))
)"),
               "502 502 5 502\nok\n", policy);
  CHECK_THAT(box.run("curl -fs http://app.test:$DEAD/", policy).err, mentions("network failure"));
}

TEST_CASE("the proxy serves no process outside the run", "[promise-2]") {
  Sandbox box;
  if (!stage().isolated) return skip("only root can have a network in which the proxy's port is surely free");
  const Site site(box);
  Child run = box.start_run(client("s = by_connect(b'app.test', ECHO); print(s.getpeername()[1]); hold(); "
                                   "assert echoes(by_connect(b'app.test', ECHO))"),
                            site.policy());
  const std::string door = run.read_line();
  CHECK(box.bare(client("proxy()")).out == "ECONNREFUSED\n");
  // The port that the gate really uses is no secret. A stranger there is dropped when the run next connects.
  Child stranger =
      box.start_bare(client("s = socket.create_connection(('127.0.0.1', " + door +
                            ")); s.sendall(get(b'app.test')); print('sent'); assert is_closed(s)"));
  REQUIRE(stranger.read_line() == "sent");
  CHECK(run.finish().out == "ok\n");
  CHECK(stranger.finish().out == "ok\n");
  CHECK(site.requests() == 0);
}

}  // namespace
}  // namespace sbx::test
