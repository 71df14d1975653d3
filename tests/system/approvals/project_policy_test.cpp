#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

constexpr const char* write_outside = "open(OUTSIDE + '/new', 'w')";
constexpr const char* two_sided = R"({"filesystem": {"allowWrite": ["$OUTSIDE"], "denyWrite": ["kept"]}})";

void write_project_policy(const Sandbox& box, const std::string& text) {
  write_file(box.directory + "/.sbx/policy.json", text);
}

void trust(Sandbox& box) { REQUIRE(administer(box, {"trust", "--yes"})["trusted"].flag()); }

TEST_CASE("a project's policy only narrows, and the notice says what was left out", "[promise-5]") {
  Sandbox box;
  write_project_policy(box, two_sided);
  check_refused(box, "open('kept', 'w')");
  CHECK_THAT(check_refused(box, write_outside).result["notice"].text(),
             mentions("allowWrite $OUTSIDE") && mentions("sbxctl trust"));
}

TEST_CASE("a project's policy that widens nothing needs no trust and no word") {
  Sandbox box;
  write_project_policy(box, R"({"filesystem": {"denyWrite": ["kept"]}, "env": {"deny": ["COLOUR"]}})");
  box.environment["COLOUR"] = "green";
  check_as_bare(box, "echo text", "text\n");
  CHECK(box.run("echo ${COLOUR-none}").out == "none\n");
  check_refused(box, "open('kept', 'w')");
}

TEST_CASE("no setting of a project widens before it is trusted", "[promise-5]") {
  const auto [policy, probe] = GENERATE(table<std::string, std::string>({
      {R"({"extends": "credentials-only"})", "touch $OUTSIDE/new"},
      {R"({"filesystem": {"allowRead": ["~/.netrc"]}})", "cat ~/.netrc"},
      {R"({"filesystem": {"allowDelete": ["$OUTSIDE"]}})", "touch $OUTSIDE/new"},
      {R"({"filesystem": {"allowWrite": [".envrc"]}})", "touch .envrc"},
      {R"({"filesystem": {"sharedTemp": true}})", "rm $(mktemp -p /tmp)"},
      {R"({"env": {"allow": ["DEPLOY_TOKEN"]}})", "test $DEPLOY_TOKEN = secret"},
      {R"({"env": {"set": {"COLOUR": "green"}}})", "printenv COLOUR"},
  }));
  CAPTURE(policy);
  Sandbox box;
  box.environment["DEPLOY_TOKEN"] = "secret";
  write_file(box.home + "/.netrc", "secret");
  write_file(box.home + "/.config/sbx/policy.json", R"({"filesystem": {"sharedTemp": false}})");
  write_project_policy(box, policy);
  CHECK(box.run(probe).status != 0);
  trust(box);
  CHECK(box.run(probe).status == 0);
}

TEST_CASE("a project opens no host and hides no refusal before it is trusted", "[promise-4][promise-5]") {
  const std::string network = GENERATE(R"({"allowedDomains": ["app.example"]})", R"({"mode": "open"})");
  Sandbox box;
  write_project_policy(box, R"({"ignoreViolations": {"*": ["/new"]}, "network": )" + network + "}");
  CHECK(box.ctl({"check", "host", "app.example:443"}).status == 1);
  CHECK(box.run(act(write_outside)).verdict() == "denied");
  trust(box);
  CHECK(box.ctl({"check", "host", "app.example:443"}).status == 0);
  CHECK(box.run(act(write_outside)).verdict() == "clean");
}

TEST_CASE("a project does not turn on a network that the user turned off", "[promise-5]") {
  Sandbox box;
  write_file(box.home + "/.config/sbx/policy.json", R"({"network": {"mode": "off"}})");
  write_project_policy(box, R"({"network": {"mode": "allowlist"}})");
  CHECK(administer(box, {"policy", "show"})["network"]["mode"].text() == "off");
  // Only "open" is shown as widening, so only that may widen.
  trust(box);
  CHECK(administer(box, {"policy", "show"})["network"]["mode"].text() == "off");
  write_project_policy(box, R"({"network": {"mode": "open"}})");
  trust(box);
  CHECK(administer(box, {"policy", "show"})["network"]["mode"].text() == "open");
}

TEST_CASE("trust shows what would widen, and only a yes accepts it", "[promise-5]") {
  Sandbox box;
  CHECK(box.ctl({"trust", "--yes"}).status == 2);
  write_project_policy(box, two_sided);
  const Words session = open_session(box, "app");
  // A yes on a pipe may come from any program.
  const Finished shown = box.bare("echo y | sbxctl trust");
  CHECK(shown.status == 1);
  CHECK_THAT(shown.out, mentions("allowWrite $OUTSIDE") && !mentions("kept"));
  check_refused(box, write_outside, "EACCES", session);

  trust(box);
  check_allowed(box, write_outside, session);
  check_refused(box, "open('kept', 'w')", "EACCES", session);
  CHECK(box.run("true", session).err.empty());
  REQUIRE(box.ctl({"shutdown"}).status == 0);
  check_allowed(box, write_outside);
}

TEST_CASE("an edit ends the trust, also in an open session", "[promise-5]") {
  const Words session = GENERATE(Words{}, Words{"--session", "app"});
  Sandbox box;
  write_project_policy(box, two_sided);
  trust(box);
  check_allowed(box, write_outside, session);
  write_project_policy(box, std::string(two_sided) + "\n");
  CHECK_THAT(check_refused(box, write_outside, "EACCES", session).err, mentions("sbxctl trust"));
  trust(box);
  check_allowed(box, write_outside, session);
}

TEST_CASE("trust holds for one workspace, whose commands cannot edit the policy", "[promise-5]") {
  Sandbox box;
  write_project_policy(box, two_sided);
  trust(box);
  check_refused(box, "open('.sbx/policy.json', 'a')");
  check_allowed(box, write_outside);
  box.prepare("cp -r . ../copy");
  box.directory = box.root + "/copy";
  check_refused(box, write_outside);
}

TEST_CASE("only the user's socket takes trust, and only in the content that was shown", "[promise-5]") {
  Sandbox box;
  write_project_policy(box, two_sided);
  const auto params = [&](const std::string& content) {
    return R"({"cwd": )" + to_wire(box.workspace) + R"(, "content": )" + to_wire(content) + "}";
  };
  CHECK(box.connect("broker").fault_of("project.trust", params(two_sided)) == "forbidden");
  CHECK(box.connect("admin").fault_of("project.trust", params("{}")) == "stale-policy");
  check_refused(box, write_outside);
  CHECK(box.connect("admin").fault_of("project.trust", params(two_sided)) == "none");
  check_allowed(box, write_outside);
}

TEST_CASE("a project's policy with a mistake runs nothing", "[promise-1]") {
  Sandbox box;
  const Words session = GENERATE(false, true) ? open_session(box, "app") : Words{};
  write_project_policy(box, R"({"filesystem": {"denyWrit": ["new"]}})");
  const Finished ran = box.run("touch new", session);
  CHECK(ran.status == 125);
  CHECK_THAT(ran.err, mentions(".sbx/policy.json") && mentions("denyWrite"));
  CHECK_FALSE(exists(box.workspace + "/new"));
}

}  // namespace
}  // namespace sbx::test
