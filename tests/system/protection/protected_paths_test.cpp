#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

TEST_CASE("files that appear or are replaced under a running command are judged by the policy",
          "[promise-2][promise-3]") {
  Sandbox box;
  box.prepare("mkdir ~/folder");
  Child command = box.start_run("echo ready; read; cat ~/notes ~/folder/new ~/.netrc");
  REQUIRE(command.read_line() == "ready");
  box.prepare(
      "cd; rmdir folder; mkdir folder; echo one > notes; echo two > folder/new; echo secret > .netrc");
  const Finished ran = command.finish("\n");
  CHECK(ran.out == "one\ntwo\n");
  CHECK(ran.refusals() == Words{"read " + box.home + "/.netrc"});
}

TEST_CASE("a denied link is guarded at its name, on its way and where it would land", "[promise-2]") {
  const std::string call = GENERATE("os.unlink('.envrc')", "os.unlink('middle')", "open('landing', 'w')");
  Sandbox box;
  box.prepare("ln -s middle .envrc; ln -s landing middle");
  check_refused(box, call);
}

TEST_CASE("a missing protected path gets no placeholder", "[promise-6]") {
  Sandbox box;
  const Words before = box.snapshot();
  const Finished ran =
      box.run("ls -A; touch .envrc .mcp.json absent; mkdir .claude; ls -A",
              box.policy(R"({"filesystem": {"denyWrite": ["absent"], "denyRead": ["hidden"]}})"));
  CHECK(ran.out == ".git\n.git\n");
  CHECK(ran.refusals().size() == 4);
  CHECK(box.ctl({"shutdown"}).status == 0);
  CHECK(box.snapshot() == before);
}

}  // namespace
}  // namespace sbx::test
