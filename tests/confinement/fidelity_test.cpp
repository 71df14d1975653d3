#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

TEST_CASE("a file can be executed as soon as it is written", "[promise-3]") {
  Sandbox box;
  check_as_bare(
      box,
      R"(for i in {1..300}; do printf '#!/bin/sh\n' > s$i; chmod +x s$i; ./s$i || exit; done; echo done)",
      "done\n");
}

TEST_CASE("the umask is the client's, and then each process's own", "[promise-3]") {
  Sandbox box;
  const Finished ran = box.bare(
      "umask 027; sbxctl run $BACKEND -c 'touch a; (umask 077; mkdir b; mkfifo c); touch d'; ls -ld a b c d "
      "| cut -c 2-10");
  CHECK(ran.out == "rw-r-----\nrwx------\nrw-------\nrw-r-----\n");
}

TEST_CASE("git commits, branches and collects garbage", "[promise-3]") {
  Sandbox box;
  box.prepare("git config --global user.name T; git config --global user.email t@example.invalid");
  const Finished ran = box.run(
      "echo a > a && git add a && git commit -qm one && git checkout -qb side && git gc -q && git log "
      "--format=%s");
  CHECK(ran.out == "one\n");
  CHECK(ran.err.empty());
  check_unreported(ran);
}

TEST_CASE("git runs the hooks that it cannot change", "[promise-2][promise-3]") {
  Sandbox box;
  write_file(box.workspace + "/.git/hooks/pre-commit", "#!/bin/sh\ntouch hooked\n");
  box.prepare(R"(chmod +x .git/hooks/pre-commit
                 git config --global user.name T; git config --global user.email t@example.invalid)");
  CHECK(box.run("git commit -q --allow-empty -m one").status == 0);
  CHECK(exists(box.workspace + "/hooked"));
  CHECK(box.run("git config core.hooksPath own").status != 0);
  CHECK(box.bare("git config core.hooksPath").out.empty());
  CHECK(box.bare("git config core.hooksPath own").status == 0);
  check_refused(box, "open('.git/hooks/pre-commit', 'a')");
}

TEST_CASE("everyday work on files goes as it does bare", "[promise-3]") {
  const auto [text, expected] = GENERATE(table<std::string, std::string>({
      {"mkdir -p a/b; echo x > a/b/f; chmod 640 a/b/f; cp -Rp a c; mv c d; ln d/b/f h; rm -r a d; cat h",
       "x\n"},
      {"mkdir a; echo x > a/f; ln -s f a/l; tar cf t a; rm -r a; tar xpf t; cat a/l", "x\n"},
      {"mkfifo f; cat f & echo x > f; wait", "x\n"},
      {"echo one > /dev/stdout; cat <(echo two); echo three | cat /dev/stdin; echo x > /dev/null",
       "one\ntwo\nthree\n"},
      {R"(f=$(mktemp); echo x > "$f"; mv "$f" here; cat here)", "x\n"},
      {act("fd = os.open('f', O_RDWR | O_CREAT); os.fchmod(fd, 0o600); os.utime(fd)"), "ok\n"},
      {act("m, s = os.openpty(); os.write(s, b'x'); print(os.read(m, 1), os.isatty(s))"), "b'x' True\nok\n"},
      {act("import multiprocessing; multiprocessing.Lock()"), "ok\n"},
  }));
  Sandbox box;
  check_as_bare(box, text, expected);
}

TEST_CASE("megabytes of any bytes pass through input and output unchanged", "[promise-3]") {
  Sandbox box;
  std::string bytes;
  for (unsigned i = 0; i < 3000000; ++i) bytes += static_cast<char>(i * i >> 7U);
  const Finished ran = box.start_run("cat").finish(bytes);
  CHECK((ran.out == bytes));
  CHECK(ran.status == 0);
}

TEST_CASE("a command without input has /dev/null, so that rg searches its directory", "[promise-3]") {
  Sandbox box;
  const std::string tell =
      "sbxctl run $BACKEND -c 'test -p /dev/stdin && echo pipe; test -c /dev/stdin && echo null'";
  CHECK(box.bare(tell + " < /dev/null").out == "null\n");
  CHECK(box.bare(": | " + tell).out == "pipe\n");
}

TEST_CASE("input and output flow while the command runs, and the streams stay apart", "[promise-3]") {
  Sandbox box;
  Child command = box.start_run(R"(while read line; do echo "out $line"; echo "err $line" >&2; done)");
  for (const std::string& word : Words{"one", "two"}) {
    command.write_line(word);
    CHECK(command.read_line() == "out " + word);
    CHECK(command.read_error_line() == "err " + word);
  }
  CHECK(command.finish().status == 0);
}

TEST_CASE("sbxctl behaves in a pipe", "[promise-3]") {
  const auto [text, expected] = GENERATE(table<std::string, std::string>({
      {"sbxctl run $BACKEND -- yes | head -1; echo ${PIPESTATUS[0]}", "y\n141\n"},
      {"yes | sbxctl run $BACKEND -- head -1", "y\n"},
      {"sbxctl run $BACKEND -c 'yes | head -1; echo ${PIPESTATUS[0]}'", "y\n141\n"},
      {"sbxctl run $BACKEND -c 'cat; echo end' < /dev/null", "end\n"},
      {"sbxctl run $BACKEND -c 'cat; echo end' <&-", "end\n"},
      {"sbxctl run $BACKEND -c 'echo 1; echo 2 >&2; echo 3; echo 4 >&2' 2>&1", "1\n2\n3\n4\n"},
      {"seq 3 > list; while read n; do sbxctl run $BACKEND -- echo $n; done < list", "1\n2\n3\n"},
  }));
  Sandbox box;
  CAPTURE(text);
  const Finished ran = box.bare(text);
  CHECK(ran.out == expected);
  CHECK(ran.err.empty());
}

TEST_CASE("a command starts in the client's directory with none of the client's descriptors",
          "[promise-2][promise-3]") {
  Sandbox box;
  box.environment["LIST"] = act("print([fd for fd in range(1024) if libc.fcntl(fd, fcntl.F_GETFD) >= 0])");
  const std::string start = "mkdir -p sub; cd sub; exec 9> $OUTSIDE/file; ";
  CHECK(box.bare(start + R"(sbxctl run $BACKEND -c "pwd; $LIST")").out ==
        box.workspace + "/sub\n[0, 1, 2]\nok\n");
  CHECK_THAT(box.bare(start + R"(bash -c "$LIST")").out, mentions("9]"));
}

}  // namespace
}  // namespace sbx::test
