#include "daemon/report/output_heuristics.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/fake_disk.hpp"

namespace sbx::test {
namespace {

using Words = std::vector<std::string>;

Words guessed(const std::string& output) {
  FakeDisk disk;
  disk.add_file("/home/.ssh/id", "");
  disk.add_file("/out/old", "");
  Policy policy;
  policy.files = FileRules({{"/", Effect::allow, Access::read},
                            {"/work", Effect::allow, Access::write},
                            {"/work/.git/hooks", Effect::deny, Access::write},
                            {"/home/.ssh", Effect::deny, Access::read}});
  Words found;
  for (const Violation& violation : guess_refusals(output, "/work", policy, disk)) {
    CHECK(violation.evidence == Evidence::output);
    found.push_back(violation.operation + " " + violation.target);
  }
  return found;
}

TEST_CASE("a refused path is found as the usual programs word it", "[clues]") {
  const auto [output, expected] = GENERATE(table<std::string, std::string>({
      {"touch: cannot touch '/out/a b': Read-only file system", "write /out/a b"},
      {"mkdir: cannot create directory \u2018/out/d\u2019: Read-only file system", "write /out/d"},
      {"bash: line 1: ../out/f: Read-only file system", "write /out/f"},
      {"sh: 1: cannot create /out/f: Read-only file system", "write /out/f"},
      {"sh: 1: cannot create .git/hooks/x: Read-only file system", "write /work/.git/hooks/x"},
      {"OSError: [Errno 30] Read-only file system: '/out/f'", "write /out/f"},
      {"Error: EROFS: read-only file system, open '/out/f'", "write /out/f"},
      {"open /out/f: read-only file system", "write /out/f"},
      {"error: failed to create directory `/out/d`\n\nCaused by:\n  Read-only file system (os error 30)",
       "write /out/d"},
      {"rm: cannot remove '/out/old': Read-only file system", "delete /out/old"},
      {"mv: cannot move 'a' to '/out/a': Read-only file system", "write /out/a"},
      {"touch: /out/f: Operation not permitted", "write /out/f"},
      {"cat: /home/.ssh/id: No such file or directory", "read /home/.ssh/id"},
      {"python3: can't open file '/home/.ssh/id': [Errno 13] Permission denied", "read /home/.ssh/id"},
  }));
  CHECK(guessed(output) == Words{expected});
}

TEST_CASE("an ordinary failure gives no guess", "[clues][promise-4]") {
  const std::string output = GENERATE(
      "touch: cannot touch '/work/f': Read-only file system", "touch: /etc/x: Permission denied",
      "cat: /home/.ssh/missing: No such file or directory", "cat: /out/missing: No such file or directory",
      "wrote /out/f", "Read-only file system", "'': EROFS", ": : EROFS");
  CHECK(guessed(output).empty());
}

TEST_CASE("a flood of errors costs a bounded number of guesses, and only the end is kept", "[clues]") {
  OutputTail tail;
  for (int line = 0; line < 10'000; ++line)
    tail.add(Stream::error, "x: '/out/" + std::to_string(line) + "': EROFS\n");
  CHECK(tail.text().size() == 16385);
  CHECK(tail.text().ends_with("'/out/9999': EROFS\n\n"));
  CHECK(guessed(tail.text()).size() == 64);
}

TEST_CASE("a failed sandbox of a command's own is recognised", "[clues]") {
  CHECK(tells_of_own_sandbox("sandbox-exec: sandbox_apply: Operation not permitted"));
  CHECK_FALSE(tells_of_own_sandbox("chown: Operation not permitted"));
}

}  // namespace

}  // namespace sbx::test
