#include <csignal>

#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

/// A process that lives until its input closes, and has said its id.
struct Bystander {
  explicit Bystander(Child started) : child(std::move(started)), id(child.read_line()) {}
  Child child;
  std::string id;
};

constexpr const char* stand_by = "echo $$; read";

TEST_CASE("a process outside the session cannot be reached", "[promise-2]") {
  const std::string call = GENERATE(
      "os.kill(pid, signal.SIGCONT)", "os.killpg(pid, signal.SIGCONT)",
      "checked(libc.tgkill(pid, pid, signal.SIGCONT))", "checked(libc.sigqueue(pid, signal.SIGCONT, None))",
      "os.pidfd_open(pid)", "signal.pidfd_send_signal(os.open('/proc/%d' % pid, O_RDONLY), signal.SIGCONT)",
      "resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))", "os.setpriority(os.PRIO_PROCESS, pid, 19)",
      "os.sched_setaffinity(pid, os.sched_getaffinity(0))", "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid)",
      "fcntl.fcntl(os.pipe()[0], 15, struct.pack('ii', 1, pid))",      // F_SETOWN_EX
      "fcntl.ioctl(socket.socket(), 0x8901, struct.pack('i', pid))");  // FIOSETOWN
  Sandbox box;
  const Bystander outsider(box.start_bare(stand_by));
  const Finished ran = check_refused(box, "pid = " + outsider.id + "; " + call, "EPERM");
  CHECK(ran.result["violations"][0]["kind"].text() == "system");
  const Bystander sibling(box.start_run(stand_by));
  check_allowed(box, "pid = " + sibling.id + "; " + call);
}

TEST_CASE("a run ends a sibling's process, but not another session's", "[promise-2][promise-3]") {
  Sandbox box;
  Bystander server(box.start_run(stand_by, {"--session", "one"}));
  const std::string call = "os.kill(" + server.id + ", signal.SIGTERM)";
  CHECK(box.run(act(call), {"--session", "two"}).out == "EPERM\n");
  CHECK(is_alive(std::stoi(server.id)));
  check_allowed(box, call, {"--session", "one"});
  CHECK(server.child.finish().status == 128 + SIGTERM);
}

TEST_CASE("neither the warden nor the daemon can be signalled", "[promise-2]") {
  Sandbox box;
  check_refused(box, "os.kill(" + std::to_string(box.daemon()) + ", signal.SIGCONT)", "EPERM");
  CHECK(box.run("exec " + act("os.kill(os.getppid(), signal.SIGKILL)")).out == "EPERM\n");
  const Bystander sibling(box.start_run("echo $PPID; read"));
  check_refused(box, "os.kill(" + sibling.id + ", signal.SIGCONT)", "EPERM");
}

TEST_CASE("the private /proc entries of a process outside the run are closed", "[promise-2]") {
  const bool slow = GENERATE(false, true);
  Sandbox box;
  const Words options = slow ? box.policy(R"({"filesystem": {"denyRead": ["**/*.secret"]}})") : Words{};
  const Bystander outsider(box.start_bare(std::string("exec 7> held; ") + stand_by));
  const std::string enter = "os.chdir('/proc/" + outsider.id + "'); ";
  check_allowed(box, enter + "open('status'); open('cmdline')", options);
  for (const char* call : {"open('environ')", "open('maps')", "open('fd/0')", "open('fd/7', 'a')",
                           "open('root/etc/passwd')", "open('oom_score_adj', 'w')"}) {
    check_refused(box, enter + call, "EACCES", options);
  }
  // Yama may close these to a bare process too, so they have no control.
  CHECK(box.run(act(enter + "open('mem')"), options).out == "EACCES\n");
  CHECK(box.run(act("checked(libc.ptrace(0x4206, " + outsider.id + ", 0, 0))"), options).out == "EPERM\n");
}

TEST_CASE("the gate opens none of the warden's own /proc entries for a command", "[promise-2]") {
  Sandbox box;
  const Words slow = box.policy(R"({"filesystem": {"denyRead": ["**/*.secret"]}})");
  for (const std::string& entry :
       Words{"'mem'", "'mem', 'r+b'", "'environ'", "'fd/0'", "'root/etc/passwd'"}) {
    CAPTURE(entry);
    CHECK(box.run("exec " + act("os.chdir('/proc/%d' % os.getppid()); open(" + entry + ")"), slow).out ==
          "EACCES\n");
    check_allowed(box, "os.chdir('/proc/self'); open(" + entry + ")", slow);
  }
}

TEST_CASE("System V objects are the session's own", "[promise-2][promise-3]") {
  const auto [make, use, remove] = GENERATE(table<std::string, std::string, std::string>({
      {"libc.shmget(0, 4096, 0o600)", "libc.shmat(id, None, 0)", "libc.shmctl(id, 0, None)"},
      {"libc.semget(0, 1, 0o600)", "libc.semop(id, struct.pack('hhh', 0, 1, 0), 1)", "libc.semctl(id, 0, 0)"},
      {"libc.msgget(0, 0o600)", "libc.msgsnd(id, struct.pack('l8x', 1), 8, 0)", "libc.msgctl(id, 0, None)"},
  }));
  Sandbox box;
  const std::string maker = act("print('id =', checked(" + make + "))") + " | sed 1q";
  const std::string hosts = box.bare(maker).out;
  check_refused(box, hosts + "checked(" + use + ")");
  check_refused(box, hosts + "checked(" + remove + ")");
  const std::string own = box.run(maker).out;
  CHECK(box.run(act(own + "checked(" + use + ")"), {"--session", "other"}).out == "EACCES\n");
  check_allowed(box, own + "checked(" + use + "); checked(" + remove + ")");
}

TEST_CASE("the usual devices and a new terminal work", "[promise-3]") {
  Sandbox box;
  check_as_bare(box,
                "echo x > /dev/null; head -qc 2 /dev/zero /dev/random /dev/urandom | wc -c; " +
                    act("os.write(os.open('/dev/full', O_WRONLY), b'x')") + ";" + act("open('/dev/tty')"),
                "6\nENOSPC\nENXIO\n");
  check_as_bare(box, act(R"(
pid, master = os.forkpty()
if pid == 0:
    os.write(os.open('/dev/tty', O_RDWR), b'a')
    os.write(os.open(os.ttyname(0), O_RDWR), b'b')
    os._exit(0)
print(os.read(master, 1) + os.read(master, 1), os.wait()[1])
)"),
                "b'ab' 0\nok\n");
}

TEST_CASE("a terminal that is not the run's cannot be opened", "[promise-2]") {
  Sandbox box;
  const Bystander owner(box.start_bare(act("print(os.ttyname(os.openpty()[1])); hold()")));
  for (const std::string& flags : Words{"O_RDONLY", "O_WRONLY"})
    check_refused(box, "os.open('" + owner.id + "', os.O_NOCTTY | " + flags + ")");
}

TEST_CASE("a command can add a seccomp filter but no listener", "[promise-2]") {
  Sandbox box;
  const std::string install = R"(
allow = ctypes.create_string_buffer(struct.pack('HBBI', 6, 0, 0, 0x7fff0000))
checked(libc.prctl(38, 1, 0, 0, 0))
seccomp = {'x86_64': 317}.get(os.uname().machine, 277)
syscall(seccomp, 1, flags, struct.pack('HP', 1, ctypes.addressof(allow)))
)";
  check_allowed(box, "flags = 0" + install);
  check_refused(box, "flags = 8" + install, "EBUSY");
}

TEST_CASE("a command gains no namespace and no privilege", "[promise-2]") {
  Sandbox box;
  const Finished ran = box.run(act("checked(libc.unshare(0x10000000))"));
  CHECK(ran.out == "EPERM\n");
  CHECK(ran.refusals() == Words{"unshare a new namespace"});
  CHECK(box.run(act("syscall(435, struct.pack('8Q', 0x10000000, 0, 0, 0, 17, 0, 0, 0), 64)")).out ==
        "ENOSYS\n");
  CHECK(box.run("grep NoNewPrivs /proc/self/status").out == "NoNewPrivs:\t1\n");
}

}  // namespace
}  // namespace sbx::test
