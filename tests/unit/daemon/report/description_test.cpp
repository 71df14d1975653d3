#include "daemon/report/description.hpp"

#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"
#include "tests/unit/support/fake_account.hpp"

namespace sbx {
namespace {

struct Described : FakeAccount {
  std::string of(const std::string& policy, bool sees_every_refusal = true) {
    return describe_sandbox(resolve(policy), {sees_every_refusal}, "app");
  }
  std::string of_commands(const std::string& members) { return of(R"({"commands": {)" + members + "}}"); }
};

}  // namespace

TEST_CASE_METHOD(Described, "a description says what is writable and how refusals show", "[describe]") {
  const std::string text = of("{}");
  CHECK(text == Holding{"They can write to /home/u/app, "});
  CHECK(text == Holding{"may report a refusal as any I/O error"});
  CHECK(text == Holding{"--reason TEXT --session app"});
  CHECK(text != Holding{"as far as that could be seen"});
  CHECK(of("{}", false) == Holding{"as far as that could be seen"});
  CHECK(of(R"({"extends": "read-only"})") != Holding{"/home/u/app"});
  CHECK(of(R"({"approvals": {"mode": "non-interactive"}})") != Holding{"sbxctl request"});
}

TEST_CASE_METHOD(Described, "a description follows the rules on files and hosts", "[describe]") {
  const std::string text = of(R"({"filesystem": {"denyWrite": ["docs"], "denyRead": ["~/private"]},
    "network": {"mode": "allowlist", "deniedDomains": ["bad.example.com"]}})");
  CHECK(text == Holding{"Read-only: /home/u/app/docs."});
  CHECK(text == Holding{"Unreadable: /home/u/private."});
  CHECK(of(R"({"extends": "read-only", "network": {"allowedDomains": ["example.com"]}})") ==
        Holding{"Only these hosts can be reached: example.com."});
  CHECK(of(R"({"network": {"mode": "off", "allowedDomains": ["example.com"]}})") != Holding{"example.com"});
  CHECK(of(R"({"network": {"mode": "open", "deniedDomains": ["example.com"]}})") ==
        Holding{"The network is open, except example.com."});
}

TEST_CASE_METHOD(Described, "a description lists the commands that matter in the mode", "[describe]") {
  const std::string rules = R"("allow": ["git *"], "deny": ["git push *"], "declared": {"t": "make {{a}}"})";
  CHECK(of_commands(rules) != Holding{"`git *`"});
  CHECK(of_commands(rules) == Holding{"Never allowed: `git push *`."});
  CHECK(of_commands(rules + R"(, "mode": "gated")") == Holding{"or it is refused: `git *`."});
  CHECK(of_commands(rules + R"(, "mode": "escalate")") == Holding{"The user is asked unless"});
  CHECK(of_commands(rules + R"(, "mode": "off")") ==
        Holding{"Only declared commands run. Declared commands: --declared t --value a=TEXT (make {{a}})."});
}

TEST_CASE_METHOD(Described, "a description mentions leaving only where that is enabled", "[describe]") {
  CHECK(of_commands(R"("unsandboxed": "ask")") ==
        Holding{"--unsandboxed and a --reason; a person must agree"});
  CHECK(of_commands(R"("unsandboxed": "allow")") == Holding{"--unsandboxed and a --reason."});
  for (const char* policy :
       {"{}", R"({"commands": {"unsandboxed": "never"}})",
        R"({"commands": {"unsandboxed": "allow", "mode": "off"}})",
        R"({"commands": {"unsandboxed": "ask"}, "approvals": {"mode": "non-interactive"}})"}) {
    CAPTURE(policy);
    CHECK(of(policy) != Holding{"unsandboxed"});
    CHECK(of(policy) != Holding{"leave"});
  }
}

TEST_CASE_METHOD(Described, "a declared command that leaves is described so or not at all", "[describe]") {
  Policy policy = resolve(
      R"({"commands": {"declared": {"up": {"run": "up", "description": "Starts it", "unsandboxed": "ask"}}}})");
  CHECK(describe_sandbox(policy, {}, "app") ==
        Holding{"--declared up (Starts it; runs outside the sandbox)"});
  policy.commands.ceiling = Leaving::never;
  CHECK(describe_sandbox(policy, {}, "app") != Holding{"--declared"});
}

TEST_CASE_METHOD(Described, "a description holds no secret and no endless list", "[describe]") {
  CHECK(of_commands(R"("declared": {"d": "TOKEN=hush deploy"})") == Holding{"(TOKEN=*** deploy)"});
  std::string rules = R"("deny": [)";
  for (int i = 0; i < 500; ++i) rules += "\"tool" + std::to_string(i) + "\",";
  CHECK(of_commands(rules + "]") == Holding{"`tool23` and 476 more."});
}

}  // namespace sbx
