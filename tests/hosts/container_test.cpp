// The warden where `pidfd_getfd` is refused, and the gate keeps copies of sockets instead.

#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

struct InAContainer {
  InAContainer() { box.host_limits = "docker"; }
  Sandbox box;
};

constexpr const char* serve = "s = socket.create_server(('127.0.0.1', 0)); address = s.getsockname()\n";

TEST_CASE_METHOD(InAContainer, "the pretended container refuses pidfd_getfd") {
  const std::string call = act("syscall(438, -1, -1, 0)");
  CHECK(box.bare(call).out == "EPERM\n");
  box.host_limits.clear();
  CHECK(box.bare(call).out == "EBADF\n");
}

TEST_CASE_METHOD(InAContainer, "sockets in a container behave as they do bare", "[promise-3]") {
  const auto [call, expected] = GENERATE(table<std::string, std::string>({
      {"c = socket.create_connection(address); a = s.accept()[0]; c.close(); assert a.recv(1) == b''", "ok"},
      {"s.close(); socket.create_connection(address)", "ECONNREFUSED"},
      {"s.listen(5)", "ok"},
      {"s.bind(('127.0.0.1', 0))", "EINVAL"},
      {"socket.create_connection(address).connect(address)", "EISCONN"},
      {"socket.create_connection(address).listen()", "EINVAL"},
      {"import select; c = socket.socket(); c.setblocking(False); c.connect_ex(address)\n"
       "select.select([], [c], []); assert c.connect_ex(address) in (0, errno.EISCONN); c.send(b'x')",
       "ok"},
      {"p = socket.socket(); p.bind(('127.0.0.1', 0)); free = p.getsockname(); p.close()\n"
       "socket.socket().bind(free)",
       "ok"},
      {"c = socket.socket()\nfor _ in range(1500): socket.socket().close()\nc.connect(address)", "ok"},
      {"c = socket.socket()\nif os.fork() == 0: c.connect(address); os._exit(0)\nc.close(); s.accept()",
       "ok"},
      {"socket.create_connection(address); s.accept()[0].sendto(b'x', address)", "ok"},
      {"checked(libc.listen(0, 1))", "ENOTSOCK"},
      {"checked(libc.listen(99, 1))", "EBADF"},
      {"n = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW); n.bind((0, 0)); socket.if_nameindex()", "ok"},
  }));
  check_as_bare(box, act(serve + call), expected + "\n");
}

TEST_CASE_METHOD(InAContainer, "a run in a container holds a bounded number of idle sockets") {
  CHECK(box.run(act("held = [socket.socket() for _ in range(512)]")).out == "ok\n");
  CHECK(box.run(act("held = [socket.socket() for _ in range(513)]")).out == "ENOBUFS\n");
  check_allowed(
      box, std::string(serve) +
               "held = [(socket.create_connection(address), s.accept()[0].close()) for _ in range(600)]");
}

TEST_CASE_METHOD(InAContainer, "a descriptor that is swapped during connect reaches no server outside",
                 "[promise-2]") {
  Child outside =
      box.start_bare(act(std::string(serve) + "print(address); hold(); s.setblocking(False); s.accept()"));
  const std::string target = outside.read_line();
  const Finished ran = box.run(act("target = " + target + R"(
import threading
one, other, (pair, _) = socket.socket(), socket.socket(), socket.socketpair()
def swap():
    while True:
        for s in (pair, other): os.dup2(s.fileno(), one.fileno())
threading.Thread(target=swap, daemon=True).start()
sys.setswitchinterval(1e-5)
assert all(one.connect_ex(target) != 0 for _ in range(100)))"));
  CHECK(ran.out == "ok\n");
  CHECK(outside.finish().out == "EAGAIN\n");
}

TEST_CASE_METHOD(InAContainer, "a handle on a process in a container signals only the session's",
                 "[promise-2][promise-3]") {
  check_allowed(box, R"(import subprocess
p = subprocess.Popen(['sleep', '600']); signal.pidfd_send_signal(os.pidfd_open(p.pid), 9); assert p.wait() == -9)");
  Child outsider = box.start_bare("echo $$; read");
  check_refused(
      box,
      "signal.pidfd_send_signal(os.open('/proc/" + outsider.read_line() + "', O_RDONLY), signal.SIGCONT)",
      "EPERM");
}

TEST_CASE_METHOD(InAContainer, "a file's flags in a container change only where it is writable",
                 "[promise-2][promise-3]") {
  box.prepare("touch own $OUTSIDE/file");
  // FS_IOC_GETFLAGS, then FS_IOC_SETFLAGS
  const std::string set = "; fcntl.ioctl(fd, 0x40086602, fcntl.ioctl(fd, 0x80086601, bytes(8)))";
  check_allowed(box, "fd = os.open('own', O_RDONLY)" + set);
  check_refused(box, "fd = os.open(OUTSIDE + '/file', O_RDONLY)" + set);
}

}  // namespace
}  // namespace sbx::test
