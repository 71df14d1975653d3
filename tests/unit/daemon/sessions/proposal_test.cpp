#include "daemon/sessions/proposal.hpp"

#include "policy/load/amendment.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/fake_account.hpp"

namespace sbx {
namespace {

std::string offered(const std::string& target, Obstacle obstacle = Obstacle::no_rule) {
  const auto permission = propose({Kind::file, "write", target, "", obstacle}, "/home/u");
  return permission ? permission->target : "nothing";
}

std::string command_for(const std::string& target, const std::string& home = "/home/u") {
  return grant_command({Right::write, target}, "app", home);
}

}  // namespace

TEST_CASE("the offer is the directory unless that holds the home", "[approvals]") {
  CHECK(offered("/home/u/.notes/a.db") == "/home/u/.notes");
  CHECK(offered("/home/user/a") == "/home/user");
  CHECK(offered("/home/u/a") == "/home/u/a");
  CHECK(offered("/home/a") == "/home/a");
  CHECK(offered("/a") == "/a");
}

TEST_CASE("under a rule the offer is the one file", "[approvals]") {
  CHECK(offered("/home/u/docs/a", Obstacle::rule) == "/home/u/docs/a");
  CHECK(offered("/home/u/.ssh/id", Obstacle::guard) == "/home/u/.ssh/id");
}

TEST_CASE("nothing is offered for a locked path or an endless one", "[approvals]") {
  CHECK(offered("/home/u/.config/sbx/policy.json", Obstacle::fixed) == "nothing");
  CHECK(offered("/srv/" + std::string(5000, 'x')) == "nothing");
}

TEST_CASE_METHOD(FakeAccount, "granting the offer removes the refusal", "[approvals]") {
  const Policy policy = with(R"("denyRead": ["**/.env"], "denyDelete": ["data"], "denyWrite": ["*.lock"])");
  for (const Permission& wanted : std::vector<Permission>{{Right::write, "/srv/[x]*/a"},
                                                          {Right::read, "/home/u/app/a/.env"},
                                                          {Right::remove, "/home/u/app/data/a"},
                                                          {Right::write, "/home/u/app/a.lock"},
                                                          {Right::read, "/home/u/.ssh/id[1]"},
                                                          {Right::write, "/home/u/.bashrc"}}) {
    CAPTURE(wanted.target);
    Grant grant;
    grant.permission = propose(refusal_of(policy, wanted).value(), "/home/u").value();
    CHECK(grant.permission.right == wanted.right);
    CHECK_FALSE(refusal_of(with_grants(policy, {grant}, disk), wanted).has_value());
  }
}

TEST_CASE("the granting command is safe to paste into a shell", "[approvals]") {
  CHECK(command_for("/home/u/.notes") == "sbxctl allow write ~/.notes --session app");
  CHECK(command_for("/home/u/my $(notes)") == "sbxctl allow write ~/'my $(notes)' --session app");
  CHECK(command_for("/srv/a;b*") == "sbxctl allow write '/srv/a;b*' --session app");
  CHECK(command_for("/home/u") == "sbxctl allow write /home/u --session app");
  CHECK(command_for("/home/user") == "sbxctl allow write /home/user --session app");
  CHECK(command_for("/srv", "/") == "sbxctl allow write /srv --session app");
  CHECK(command_for("/srv/a\nb\x1b[2J").find_first_of("\n\x1b") == std::string::npos);
}

}  // namespace sbx
