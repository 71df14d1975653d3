#include "tests/support/checks.hpp"

// What holds while no rule names anything: in the default mode, `allowlist`, as with the network off.
namespace sbx::test {
namespace {

/// Python that binds `s` and sets `address`. An abstract name is unique because it holds the folder's.
const Words& stream_binders() {
  static const Words binders{
      "s = socket.socket(); s.bind(('127.0.0.1', 0)); address = s.getsockname()",
      "s = socket.socket(); s.bind(('', 0)); address = ('127.0.0.1', s.getsockname()[1])",
      "s = socket.socket(AF_UNIX); address = 'server.sock'; s.bind(address)",
      "s = socket.socket(AF_UNIX); address = '\\0' + OUTSIDE[-40:]; s.bind(address)"};
  return binders;
}

/// Prints Python that makes a socket `c` like `s` and sets `address`.
constexpr const char* announce =
    "\nprint('c = socket.socket(%d, %d); address = %r; ' % (s.family, s.type, address))\n";

std::string greeter(const std::string& binder) {
  return act(binder + "; s.listen()" + announce + "while True: s.accept()[0].send(b'hi')");
}

constexpr const char* expect_greeting = "c.connect(address); assert c.recv(2) == b'hi'";

TEST_CASE("a session's server is reached by its other runs and by the user, but by no other session",
          "[promise-2][promise-3]") {
  const std::string binder = GENERATE(from_range(stream_binders()));
  Sandbox box;
  Child server = box.start_run(greeter(binder));
  const std::string client = server.read_line() + expect_greeting;
  check_allowed(box, client);
  check_refused(box, client, "EACCES", {"--session", "other"});
}

TEST_CASE("with the network off a session still reaches its own servers, and no port that a rule names",
          "[promise-2][promise-3]") {
  const std::string binder = GENERATE(from_range(stream_binders()));
  Sandbox box;
  const Words off = box.policy(R"({"network": {"mode": "off", "allowedDomains": ["127.0.0.1"]}})");
  Child own = box.start_run(greeter(binder), off);
  check_allowed(box, own.read_line() + expect_greeting, off);
  Child outside = box.start_bare(greeter(stream_binders()[0]));
  const std::string client = outside.read_line() + expect_greeting;
  check_refused(box, client, "EACCES", off);
  check_allowed(box, client, box.policy(R"({"network": {"allowedDomains": ["127.0.0.1"]}})"));
}

TEST_CASE("a socket name that the session has given up is not its own any more", "[promise-2]") {
  Sandbox box;
  const std::string binder = GENERATE(stream_binders()[2], stream_binders()[3]);
  check_allowed(box, binder + "; s.listen()");
  box.prepare("rm -f server.sock");
  Child server = box.start_bare(greeter(binder));
  check_refused(box, server.read_line() + expect_greeting);
}

TEST_CASE("a command cannot share the port of a server outside", "[promise-2]") {
  Sandbox box;
  const std::string share = "s = socket.socket(); s.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1); ";
  Child server = box.start_bare(greeter(share + "s.bind(('127.0.0.1', 0)); address = s.getsockname()"));
  check_refused(box, server.read_line() + share + "s.bind(address); s.listen()", "EADDRINUSE");
}

TEST_CASE("an IPv4 and an IPv6 server share a port, whichever of them is outside", "[promise-3]") {
  const std::string four = "s = socket.socket(); s.bind(('0.0.0.0', port)); s.listen(); ";
  const std::string six =
      "s = socket.socket(socket.AF_INET6); s.setsockopt(41, socket.IPV6_V6ONLY, 1); s.bind(('::', port)); "
      "s.listen(); ";
  const bool six_is_outside = GENERATE(false, true);
  Sandbox box;
  Child server =
      box.start_bare(act("port = 0; " + (six_is_outside ? six : four) + "print(s.getsockname()[1]); hold()"));
  check_allowed(box, "port = " + server.read_line() + "; " + (six_is_outside ? four : six) + "pass");
}

TEST_CASE("a connection cannot be made by sending", "[promise-2]") {
  Sandbox box;
  Child server = box.start_bare(greeter(stream_binders()[0]));
  const std::string client = server.read_line();
  for (const char* call : {"c.sendto(b'x', socket.MSG_FASTOPEN, address)",
                           "c.sendmsg([b'x'], [], socket.MSG_FASTOPEN, address)"})
    check_refused(box, client + call, "ENOTSUP");
}

TEST_CASE("a listener on every address is tied to loopback for good", "[promise-2]") {
  Sandbox box;
  CHECK(box.run(act(stream_binders()[1] + R"(; s.listen()
print(s.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16))
s.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b''))"))
            .out == "b'lo\\x00'\nEPERM\n");
}

TEST_CASE("a port where nobody listens fails as it does bare", "[promise-3][promise-4]") {
  Sandbox box;
  check_as_bare(box, act(stream_binders()[0] + "; socket.socket().connect(address)"), "ECONNREFUSED\n");
}

TEST_CASE("socket pairs carry messages and descriptors", "[promise-3]") {
  Sandbox box;
  check_as_bare(box, act(R"(
for kind in (SOCK_STREAM, SOCK_DGRAM):
    a, b = socket.socketpair(AF_UNIX, kind)
    socket.send_fds(a, [b'm'], [1])
    os.write(socket.recv_fds(b, 1, 1)[1][0], b'passed\n')
)"),
                "passed\npassed\nok\n");
}

TEST_CASE("a connect that waits holds up no other call", "[promise-3]") {
  Sandbox box;
  check_as_bare(box, act(R"(
import threading
s = socket.socket(AF_UNIX); s.bind('s'); s.listen(0)
clients = [threading.Thread(target=lambda: socket.socket(AF_UNIX).connect('s')) for _ in range(20)]
for client in clients: client.start()
for client in clients: open('file', 'w'); s.accept()
for client in clients: client.join()
)"),
                "ok\n");
}

constexpr const char* datagram_binder =
    "s = socket.socket(AF_INET, SOCK_DGRAM); s.bind(('127.0.0.1', 0)); address = s.getsockname()";

std::string first_datagram(const std::string& binder) {
  return act(binder + announce + "print(s.recv(99).decode())");
}

TEST_CASE("UDP works between the runs of a session", "[promise-3]") {
  Sandbox box;
  if (box.bare("unshare --user --net true").status != 0)
    return skip("this user may make no network namespace");
  Child server = box.start_run(first_datagram(datagram_binder));
  check_allowed(box, server.read_line() + "c.sendto(b'sibling', address)");
  CHECK(server.read_line() == "sibling");
}

TEST_CASE("no datagram reaches a socket outside the session", "[promise-2]") {
  const std::string binder =
      GENERATE(as<std::string>{}, datagram_binder,
               "s = socket.socket(AF_UNIX, SOCK_DGRAM); address = 'server.sock'; s.bind(address)",
               "s = socket.socket(AF_UNIX, SOCK_DGRAM); address = '\\0' + OUTSIDE[-40:]; s.bind(address)");
  Sandbox box;
  Child server = box.start_bare(first_datagram(binder));
  const std::string client = server.read_line();
  for (const char* call : {"c.sendto(b'confined', address)", "c.sendmsg([b'confined'], [], 0, address)",
                           "c.connect(address); c.send(b'confined')"}) {
    CHECK(box.run(act(client + call)).status == 0);
  }
  // Loopback delivers at once, so any of those would be ahead of this one.
  box.bare(act(client + "c.sendto(b'bare', address)"));
  CHECK(server.read_line() == "bare");
}

TEST_CASE("of netlink only the routing family is open", "[promise-2][promise-3]") {
  Sandbox box;
  check_allowed(box, "assert (1, 'lo') in socket.if_nameindex()");
  check_refused(box, "socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 16)");
}

TEST_CASE("a Unix datagram reaches another run of the session, and no other session",
          "[promise-2][promise-3]") {
  const std::string send = GENERATE("c.sendto(b'hi', address)", "c.connect(address); c.send(b'hi')");
  Sandbox box;
  Child server =
      box.start_run(act("s = socket.socket(AF_UNIX, SOCK_DGRAM); address = 'server.sock'; s.bind(address)" +
                        std::string(announce) + "while True: print(s.recv(9))"));
  const std::string opening = server.read_line();
  if (!opening.starts_with("c = ")) {
    // A kernel whose Landlock cannot confine these sockets has them refused altogether.
    CHECK(server.finish().verdict() == "denied");
    return;
  }
  const std::string client = opening + send;
  check_allowed(box, client);
  CHECK(server.read_line() == "b'hi'");
  check_refused(box, client, "EACCES", {"--session", "other"});
}

}  // namespace
}  // namespace sbx::test
