#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

/// No options, and then a rule under which the gate performs every read itself.
Words read_path(Sandbox& box, bool slow) {
  return slow ? box.policy(R"({"filesystem": {"denyRead": ["**/*.secret"]}})") : Words{};
}

TEST_CASE("exiting children interrupt no trapped call of a shell", "[promise-3]") {
  Sandbox box;
  check_as_bare(box,
                R"(touch a b; sh -c 'for i in $(seq 600); do true & echo *; done; wait' | uniq -c | xargs)",
                "600 a b\n");
}

TEST_CASE("an open that waits on a FIFO holds up no other call", "[promise-3]") {
  Sandbox box;
  check_as_bare(box, R"(for i in {1..40}; do mkfifo f$i; cat f$i >> all & done
                        for i in {40..1}; do echo x > f$i; done; wait; wc -l < all)",
                "40\n", read_path(box, GENERATE(false, true)));
}

TEST_CASE("a process that waits on a FIFO can be ended by a signal", "[promise-3]") {
  Sandbox box;
  check_as_bare(box, "mkfifo f; timeout 0.2 sh -c 'echo x > f'; echo $?", "124\n");
}

TEST_CASE("open keeps the meaning of its flags", "[promise-3]") {
  const auto [call, expected] = GENERATE(table<std::string, std::string>({
      {"fd = os.open('.', O_RDWR | O_TMPFILE); os.write(fd, b'x'); link_descriptor(fd, 'n'); "
       "print(open('n').read())",
       "x\nok"},
      {"link_descriptor(os.open('.', O_RDWR | O_TMPFILE | O_EXCL), 'n')", "ENOENT"},
      {"os.open('dangling', O_WRONLY | O_CREAT | O_EXCL)", "EEXIST"},
      {"os.open('dangling', O_WRONLY | O_CREAT); os.stat('absent')", "ok"},
      {"os.open('link', O_RDWR | O_NOFOLLOW)", "ELOOP"},
      {"os.open('new/', O_WRONLY | O_CREAT)", "EISDIR"},
      {"print(stat.S_ISLNK(os.fstat(os.open('link', O_PATH | O_NOFOLLOW)).st_mode))", "True\nok"},
      {"os.write(os.open('new', O_WRONLY | O_CREAT, 0), b'x')", "ok"},
      {"print(os.write(openat2('new', O_WRONLY | O_CREAT, 0o600), b'xy'))", "2\nok"},
      {"openat2('link', O_RDWR, resolve=4)", "ELOOP"},             // RESOLVE_NO_SYMLINKS
      {"openat2('../trial/file', O_RDONLY, resolve=8)", "EXDEV"},  // RESOLVE_BENEATH
      {"openat2('/file', O_RDWR, resolve=16)", "ok"},              // RESOLVE_IN_ROOT
      {"openat2('dangling', O_WRONLY | O_CREAT, 0o600, resolve=8); os.stat('absent')", "ok"},
      {"os.symlink('/new', 'l'); openat2('./l', O_WRONLY | O_CREAT, 0o600, resolve=16); os.stat('new')",
       "ok"},
      {"os.symlink('../new', 'l'); openat2('l', O_WRONLY | O_CREAT, 0o600, resolve=8)", "EXDEV"},
      {"openat2('dangling', O_WRONLY | O_CREAT | O_EXCL, 0o600, resolve=8)", "EEXIST"},
      {"syscall(437, AT_FDCWD, b'file', bytes(32), 32)", "ok"},
      {"syscall(437, AT_FDCWD, b'file', bytes(99) + b'x', 100)", "E2BIG"},
      {"openat2('file', O_RDONLY, mode=0o600)", "EINVAL"},
      {"os.open('a/' * 3000, O_WRONLY)", "ENAMETOOLONG"},
      {"checked(libc.open(None, O_WRONLY))", "EFAULT"},
      {"os.open('file', O_WRONLY, dir_fd=99)", "EBADF"},
      {"resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3)); os.open('file', O_WRONLY)", "EMFILE"},
  }));
  Sandbox box;
  for (const bool slow : {false, true}) {
    check_as_bare(box, "touch file; ln -s file link; ln -s absent dangling; " + act(call), expected + "\n",
                  read_path(box, slow));
  }
}

TEST_CASE("a flag of openat2 that is newer than the gate is rejected, not dropped", "[promise-3]") {
  Sandbox box;
  // With this one, a new kernel opens only regular files.
  CHECK(box.run(act("openat2('/dev/null', O_RDONLY | 1 << 32)")).out == "EINVAL\n");
  check_allowed(box, "openat2('/dev/null', O_RDONLY)");
}

TEST_CASE("a process signals itself without a descriptor, where the kernel allows that", "[promise-3]") {
  Sandbox box;
  const std::string call =
      act("signal.signal(signal.SIGUSR1, lambda *_: print('got it'))\n"
          "for own in -10000, -10001: syscall(424, own, signal.SIGUSR1, 0, 0)");
  check_as_bare(box, call, box.bare(call).out);
}

TEST_CASE("of two reasons to fail, a call gives the one that the kernel finds first", "[promise-3]") {
  const auto [call, expected] = GENERATE(table<std::string, std::string>({
      {"os.open('absent', O_RDONLY | O_TMPFILE)", "EINVAL"},
      {"os.symlink('file/', 'link'); os.open('link', O_WRONLY | O_CREAT)", "EISDIR"},
      {"os.symlink('link/', 'link'); os.open('link', O_WRONLY | O_CREAT)", "EISDIR"},
      {"os.mkdir('closed', 0o555); os.link('closed', 'closed/new')", "EACCES"},
  }));
  Sandbox box;
  check_as_bare(box, "touch file; " + act(call), expected + "\n");
}

TEST_CASE("names for one's own descriptors and process mean the caller's", "[promise-3]") {
  Sandbox box;
  check_as_bare(box, R"(echo one > /dev/stdout; ln -s /dev/stdout out; echo two > out; cat <(echo three)
                        exec 7> file; echo four > /dev/fd/7; cat /proc/self/fd/7; cat /proc/self/comm
                        ln -s /proc/self me; head me/comm; echo five | cat /dev/stdin; echo six > /dev/stderr
                        cat /proc/thread-self/comm)",
                "one\ntwo\nthree\nfour\ncat\nhead\nfive\ncat\n", read_path(box, GENERATE(false, true)));
}

TEST_CASE("a process that asks not to be dumpable still works", "[promise-3]") {
  Sandbox box;
  check_as_bare(box, act("checked(libc.prctl(4, 0, 0, 0, 0)); open('new', 'w')"), "ok\n");
}

TEST_CASE("bytes that are not UTF-8 survive in arguments, variables, paths and output", "[promise-3]") {
  Sandbox box;
  const std::string odd = "x\xff\xfe\x80y";
  box.environment["ODD"] = odd;
  const Finished ran =
      box.start_run_words(
             {"--", "sh", "-c", R"(printf '%s %s' "$1" "$ODD"; touch "$1" "$OUTSIDE/$1")", "sh", odd})
          .finish();
  CHECK(ran.out == odd + " " + odd);
  CHECK(exists(box.workspace + "/" + odd));
  CHECK(ran.refusals() == Words{"write " + box.outside + "/" + odd});
}

TEST_CASE("a connect that blocks gives up after SO_SNDTIMEO", "[promise-3]") {
  Sandbox box;
  check_as_bare(box, act(R"(s = socket.socket(AF_UNIX); s.bind('server.sock'); s.listen(0)
clients = [socket.socket(AF_UNIX) for _ in range(9)]
for c in clients:
  c.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack('ll', 0, 300000))
  c.connect('server.sock'))"),
                "EAGAIN\n");
}

TEST_CASE("an open that waits for a lease holds up no other call of the run", "[promise-3]") {
  Sandbox box;
  box.prepare("touch leased");
  Child holder = box.start_bare(act(R"(signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO])
fcntl.fcntl(os.open('leased', O_RDONLY), fcntl.F_SETLEASE, fcntl.F_RDLCK)
print('held'); signal.sigwait([signal.SIGIO]); print('wanted'); hold())"));
  REQUIRE(holder.read_line() == "held");
  Child run =
      box.start_run("echo one >> leased & read; mkdir other; echo two > other/file; cat other/file; wait");
  REQUIRE(holder.read_line() == "wanted");
  run.write_line("");
  CHECK(run.read_line() == "two");
  holder.finish();
  CHECK(run.finish().status == 0);
  CHECK(read_file(box.workspace + "/leased") == "one\n");
}

}  // namespace
TEST_CASE("a program that appears between two runs works in the second", "[promise-3]") {
  // The second run's warden, and its wall, may be older than the program.
  const std::string change = GENERATE("mkdir ~/fresh && cp /bin/true ~/fresh/tool", "chmod +x ~/tool");
  Sandbox box;
  box.prepare("cp /bin/true ~/tool && chmod -x ~/tool && sleep 0.1");
  REQUIRE(box.run("true").status == 0);
  box.prepare("sleep 0.1; " + change);
  const Finished ran = box.run(change.starts_with("mkdir") ? "~/fresh/tool" : "~/tool");
  CHECK(ran.status == 0);
  CHECK(ran.verdict() == "clean");
}

}  // namespace sbx::test
