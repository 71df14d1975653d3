#include "policy/commands/declared_call.hpp"

#include "policy/text.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"
#include "tests/unit/support/fake_account.hpp"

namespace sbx {
namespace {

struct Declared : FakeAccount {
  Declared() {
    disk.add_directory("/home/u/app/src");
    rules = resolve(R"({"commands": {"deny": ["git push *"], "declared": {
      "build": "make {{target}}",
      "lint": "lint {{files}}",
      "web": {"run": "lint {{files}}", "directory": "web"},
      "up": {"run": "docker compose up", "unsandboxed": "ask"},
      "log": "git log -n {{count}}",
      "status": "git status",
      "push": "git push origin"}}})")
                .commands;
  }

  /// As called from `src`.
  FilledCommand fill(const std::string& name, const TemplateValues& values = {}) {
    return fill_declared(rules, {name, values}, setting.workspace, "/home/u/app/src", disk);
  }
  std::string error(const std::string& name, const TemplateValues& values = {}) {
    try {
      fill(name, values);
    } catch (const CallError& refusal) {
      return refusal.what();
    }
    return "no error";
  }

  CommandRules rules;
};

TemplateValues paths(std::vector<std::string> given) { return {{"files", std::move(given)}}; }

}  // namespace

TEST_CASE_METHOD(Declared, "a declared command is filled and runs in the caller's directory", "[commands]") {
  const FilledCommand filled = fill("build", {{"target", {"a; $(b)"}}});
  CHECK(filled.text == "make 'a; $(b)'");
  CHECK(filled.directory == "/home/u/app/src");
}

TEST_CASE_METHOD(Declared, "a call that does not fit is told what would", "[commands]") {
  CHECK(error("biuld") == Holding{"there are: build, lint, log, push, status, up, web"});
  CHECK(error("build") == R"(the value "target" is missing; use: --declared build --value target=TEXT)");
  CHECK(error("build", {{"target", {"a"}}, {"jobs", {"2"}}}) ==
        Holding{R"("jobs" is unknown; use: --declared)"});
  CHECK(error("build", {{"target", {"a", "b"}}}) == Holding{"is given more than once"});
  CHECK(error("lint", paths({})) == Holding{"is missing; use: --declared lint --value files=PATH"});
  CHECK(error("build", {{"target", {""}}}) == "no error");
}

TEST_CASE_METHOD(Declared, "no path is read as an option", "[commands]") {
  CHECK(fill("lint", paths({"a b.c", "../b.c", "--fix", "+x", "@list"})).text ==
        "lint 'a b.c' '../b.c' './--fix' './+x' './@list'");
}

TEST_CASE_METHOD(Declared, "each path must really be inside the workspace", "[commands]") {
  disk.add_link("/home/u/app/src/out", "/etc");
  disk.add_link("/home/u/app/src/in", "/home/u/app");
  for (const char* path : {"", "/etc/passwd", "../../notes", "/home/u/app2/a", "out/passwd", "in/../a"}) {
    CAPTURE(path);
    CHECK(error("lint", paths({"a.c", path})).starts_with("files: "));
  }
  CHECK(error("lint", paths({"in/a.c", "/home/u/app/new", ".."})) == "no error");
}

TEST_CASE_METHOD(Declared, "paths keep their meaning in a declared directory", "[commands]") {
  const FilledCommand filled = fill("web", paths({"-a.js"}));
  CHECK(filled.directory == "/home/u/app/web");
  CHECK(filled.text == "lint '/home/u/app/src/-a.js'");
  disk.add_link("/home/u/app/web", "/etc");
  CHECK(error("web", paths({"a.js"})) == Holding{"leads out of the workspace"});
}

TEST_CASE_METHOD(Declared, "the caller does not choose the directory of a command that leaves",
                 "[commands]") {
  CHECK(fill("up").directory == "/home/u/app");
}

TEST_CASE_METHOD(Declared, "a refused command points to the most alike that is not denied", "[commands]") {
  const auto like = [&](const std::string& command) { return join(declared_like(rules, command), " "); };
  CHECK(like("make -j4 all") == "build");
  CHECK(like("git log --oneline") == "log");
  CHECK(like("git diff") == "log status");
  CHECK(like("git push origin") == "log status");
  CHECK(like("curl x").empty());
  CHECK(like("make 'cut short").empty());
}

}  // namespace sbx
