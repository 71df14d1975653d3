#include "tests/support/commands.hpp"

namespace sbx::test {
namespace {

std::string described(Sandbox& box, const std::string& policy) {
  const Finished said = box.ctl(Words{"describe"} + box.policy(policy));
  REQUIRE(said.status == 0);
  return said.out;
}

TEST_CASE("a description says what is writable, how refusals look and how to ask for more") {
  Sandbox box;
  const std::string text = described(box, "{}");
  CHECK_THAT(text, mentions(box.workspace) && mentions("any I/O error") && mentions("sbxctl request") &&
                       !mentions("unsandboxed") && !mentions("leave the sandbox"));
  CHECK(text.size() < 2000);
  CHECK_THAT(box.ctl({"describe", "--profile", "read-only"}).out,
             mentions("sandbox") && !mentions(box.workspace));
  CHECK_THAT(described(box, R"({"approvals": {"mode": "non-interactive"}})"),
             mentions("tell the user") && !mentions("sbxctl request"));
}

TEST_CASE("a description names the hosts and commands of the policy") {
  Sandbox box;
  CHECK_THAT(
      described(box,
                R"({"network": {"allowedDomains": ["app.example"]}, "filesystem": {"denyWrite": ["kept"]},
                                "commands": {"mode": "gated", "allow": ["git status"], "ask": ["git push *"],
                                             "deny": ["rm *"], "declared": {"check": "make {{target}}"}}})"),
      mentions("app.example") && mentions(box.workspace + "/kept") && mentions("`git status`") &&
          mentions("`git push *`") && mentions("`rm *`") && mentions("--declared check --value target=TEXT"));
  CHECK_THAT(described(box, R"({"network": {"mode": "off"}, "commands": {"mode": "off"}})"),
             mentions("No host") && mentions("Only declared commands"));
}

TEST_CASE("a description mentions leaving the sandbox only where that can happen") {
  Sandbox box;
  const auto with = [&](const std::string& keys) { return described(box, commands_policy(keys)); };
  CHECK_THAT(with(R"("unsandboxed": "allow")"), mentions("--unsandboxed") && !mentions("must agree"));
  CHECK_THAT(with(R"("unsandboxed": "ask")"), mentions("--unsandboxed") && mentions("must agree"));
  CHECK_THAT(with(R"("unsandboxed": "allow", "mode": "gated")"), mentions("must agree"));
  CHECK_THAT(with(R"("unsandboxed": "allow", "mode": "off")"), !mentions("--unsandboxed"));
}

TEST_CASE("an agent gets the description of its session as that is now") {
  Sandbox box;
  const Words session = open_session(box, "app");
  Wire agent = box.connect();
  const auto describe = [&] {
    return agent.call("session.describe",
                      R"({"session":"app","cwd":)" + to_wire(box.workspace) + "}")["result"];
  };
  const Json before = describe();
  CHECK_THAT(before["description"].text(), !mentions(box.outside));
  administer(box, Words{"allow", "write", box.outside} + session);
  const Json after = describe();
  CHECK_THAT(after["description"].text(), mentions(box.outside));
  CHECK(after["policy"].text() != before["policy"].text());
  CHECK(box.ctl(Words{"describe"} + session).out == after["description"].text() + "\n");
}

}  // namespace
}  // namespace sbx::test
