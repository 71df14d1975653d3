#include "tests/support/checks.hpp"
#include "tests/support/site.hpp"

namespace sbx::test {
namespace {

/// The Python text prints `expected`, no request of its reaches the server, and the proxy still works.
void check_rejected(const std::string& python, const std::string& expected) {
  Sandbox box;
  const Site site(box);
  const Finished ran =
      box.run(client(python + "\nassert status(proxy(get(b'app.test'))) == 200"), site.policy());
  CAPTURE(python, ran.err);
  CHECK(ran.out == expected + "ok\n");
  CHECK(site.requests() == 1);
}

TEST_CASE("a malformed request gets a 400", "[promise-2]") {
  check_rejected(R"(
for request in (b'nonsense\r\n\r\n', b'\x00\xff\r\n\r\n', b'GET / HTTP/1.1\r\nHost: app.test:%d\r\n\r\n' % PORT,
                get(b'app.test').replace(b'http:', b'ftp:'), get(b'app.test').replace(b'1.1', b'9'),
                get(b''), get(b'app.test', 0), get(b'app.test', 65536 + PORT), get(b'app.test@other.test'),
                get(b'app.test', fields=b'no colon\r\n'), get(b'app.test', fields=b'X: a\nY: b\r\n'),
                b'CONNECT app.test HTTP/1.1\r\n\r\n', connect(b'app.test', -1), connect(b'[::1', PORT)):
    assert status(proxy(request)) == 400, request
)",
                 "");
}

TEST_CASE("a request whose length is ambiguous gets a 400", "[promise-2]") {
  check_rejected(R"(
length, chunked = b'Content-Length: 5\r\n', b'Transfer-Encoding: chunked\r\n'
for fields in (length + chunked, chunked + length, length + b'Content-Length: 6\r\n', chunked + chunked,
               b'Content-Length: -1\r\n', b'Content-Length: 99999999999999999999\r\n', b'Transfer-Encoding: gzip\r\n'):
    assert status(proxy(get(b'app.test', fields=fields) + b'0\r\n\r\n')) == 400, fields
)",
                 "");
}

TEST_CASE("a NUL, a line break or an overlong label in a host name is rejected", "[promise-2]") {
  check_rejected(R"(
for host in (b'app.test\0', b'app.test\0.other.test', b'other.test\0.app.test', b'app.test\n', b'app.test\r\nX: y',
             b'app.test%00', b'app.test ', b'app..test', b'app.test..', b'a' * 64 + b'.app.test', b'\xff.app.test'):
    assert status(proxy(get(host))) == status(proxy(connect(host, PORT))) == 400, host
    assert socks(host, PORT)[1] == 8, host
)",
                 "");
}

TEST_CASE("an oversized header gets a 431, also one that never ends", "[promise-2]") {
  check_rejected(R"(
for request in (get(b'app.test', fields=b'X: ' + b'x' * 70000 + b'\r\n'), get(b'app.test', path=b'/' * 70000),
                get(b'app.test', fields=b'X: y\r\n' * 20000), b'GET ' + b'x' * 200000):
    print(status(proxy(request)))
)",
                 "431\n431\n431\n431\n");
}

TEST_CASE("SOCKS refuses what it does not offer", "[promise-2]") {
  check_rejected(R"(
print(socks(b'app.test', PORT, command=2)[1], socks(b'app.test', PORT, command=3)[1], socks(b'', PORT)[1])
print(rest(proxy(bytes([5, 1, 1]))).hex(), rest(proxy(bytes([5, 1, 0, 5, 1, 0, 9])))[3])
)",
                 "7 7 8\n05ff 8\n");
}

TEST_CASE("a body that breaks off or is badly chunked ends its connection only", "[promise-3]") {
  Sandbox box;
  const Site site(box);
  check_prints(box, client(R"(
for fields, body in ((b'Content-Length: 9\r\n', b'half'), (b'Transfer-Encoding: chunked\r\n', b'zz\r\n')):
    s = proxy(get(b'app.test', fields=fields) + body)
    if body == b'half': s.shutdown(socket.SHUT_WR)
    while not is_closed(s): pass
assert status(proxy(get(b'app.test'))) == 200
)"),
               "ok\n", site.policy());
}

/// Opens tunnels until one is turned away, prints how many it has, and holds them.
std::string greed() {
  // Unlike a silent connection, an open tunnel does not time out meanwhile.
  return "ulimit -Sn 8192; " + client(R"(
server = socket.create_server(('127.0.0.1', 0)); port = server.getsockname()[1]
held = []
while len(held) < 2100:
    s = proxy()
    try: s.sendall(connect(b'app.test', port)); answer = until(s, b'\r\n\r\n')
    except ConnectionError: answer = b''
    if b' 200 ' not in answer: break
    held += [(s, server.accept())]
print(len(held)); hold()
)");
}

TEST_CASE("all runs together have 4,096 connections", "[.long][stated-limits]") {
  Sandbox box;
  if (box.bare("ulimit -Sn 16384").status != 0) return skip("this user may not open 16,384 files");
  const Site site(box);
  std::deque<Child> runs;
  for (const std::string count : {"2048", "2048", "0"})
    CHECK(runs.emplace_back(box.start_run(greed(), site.policy())).read_line() == count);
}

TEST_CASE("a run that opens too many connections is turned away, and no other run is", "[promise-3]") {
  Sandbox box;
  if (box.bare("ulimit -Sn 8192").status != 0) return skip("this user may not open 8,192 files");
  const Site site(box);
  const Words policy = site.policy();
  Child greedy = box.start_run(greed(), policy);
  CHECK(greedy.read_line() == "2048");
  check_prints(box, "curl -fsS http://app.test:$PORT/", "hello\n", policy);
  CHECK(greedy.finish().verdict() == "clean");
}

TEST_CASE("clients that never finish are dropped, and hold up nobody", "[promise-3]") {
  check_rejected(R"(
import select
stalled = [proxy(data) for data in (b'', b'GET http://app', b'CONNECT app.test:1 HTTP/1.1\r\n', b'\x05') * 25]
stalled.append(by_connect(b'app.test', ECHO)); stalled[-1].sendall(b'\x16\x03\x01\x01\x00\x01')
tunnel = by_connect(b'app.test', ECHO); assert echoes(tunnel)
dripping = proxy(b'GET http://app.test/')
try:
    while not select.select([dripping], [], [], 0.2)[0]: dripping.send(b'x')
except ConnectionError: pass
assert all(map(is_closed, stalled)) and echoes(tunnel)
)",
                 "");
}

}  // namespace
}  // namespace sbx::test
