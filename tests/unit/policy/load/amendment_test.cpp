#include "policy/load/amendment.hpp"

#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"
#include "tests/unit/support/fake_account.hpp"

namespace sbx {
namespace {

Grant allowing(Right right, const std::string& target, Span span = Span::session) {
  return {"g1", Effect::allow, {right, target}, span, "app", 0, std::nullopt};
}

Grant denying(Right right, const std::string& target) {
  return {"g2", Effect::deny, {right, target}, Span::session, "app", 0, std::nullopt};
}

Document child_document(std::string_view text) { return parse_document(text, "child.json", Layer::child); }

struct Amended : FakeAccount {
  FileRules granted(const std::vector<Grant>& grants) { return with_grants(resolve(), grants, disk).files; }
};

}  // namespace

TEST_CASE_METHOD(Amended, "a grant gives its tree and is named as the reason", "[policy]") {
  const FileRules files = granted({allowing(Right::write, "/srv/a")});
  CHECK(rights(files, "/srv/a/b") == "rwd");
  CHECK(rights(files, "/srv/ab") == "r--");
  CHECK(files.decide("/srv/a", Access::write).reason() == Holding{"grant g1"});
}

TEST_CASE_METHOD(Amended, "no wildcard or later link widens a granted path", "[policy]") {
  disk.add_link("/srv/link", "/etc");
  const FileRules files = granted({allowing(Right::write, "/srv/*"), allowing(Right::write, "/srv/link")});
  CHECK(rights(files, "/srv/*") == "rwd");
  CHECK(rights(files, "/srv/other") == "r--");
  CHECK(rights(files, "/etc/passwd") == "r--");
}

TEST_CASE_METHOD(Amended, "a policy takes away when it is the narrower of two", "[policy]") {
  const auto [wide, narrow] =
      GENERATE(table<std::string, std::string>({{R"({"filesystem": {"allowWrite": ["/srv"]}})", "{}"},
                                                {"{}", R"({"filesystem": {"denyRead": ["/srv"]}})"},
                                                {R"({"network": {"allowedDomains": ["a.test"]}})", "{}"},
                                                {"{}", R"({"network": {"deniedDomains": ["a.test"]}})"},
                                                {R"({"network": {"allowLocalPorts": [5432]}})", "{}"},
                                                {R"({"network": {"allowUnixSockets": ["/run/a"]}})", "{}"},
                                                {R"({"network": {"mode": "open"}})", "{}"},
                                                {"{}", R"({"network": {"mode": "off"}})"},
                                                {R"({"env": {"allow": ["A"]}})", "{}"},
                                                {"{}", R"({"env": {"deny": ["A"]}})"},
                                                {R"({"env": {"set": {"A": "1"}}})", "{}"}}));
  CAPTURE(wide, narrow);
  CHECK(takes_away(resolve(wide), resolve(narrow)));
  CHECK_FALSE(takes_away(resolve(narrow), resolve(wide)));
  CHECK_FALSE(takes_away(resolve(wide), resolve("\n\n" + wide)));
}

TEST_CASE_METHOD(Amended, "a grant takes nothing away until it ends", "[policy]") {
  const Policy wider = with_grants(resolve(), {allowing(Right::write, "/srv/a")}, disk);
  CHECK_FALSE(takes_away(resolve(), wider));
  CHECK(takes_away(wider, resolve()));
}

TEST_CASE_METHOD(Amended, "a denial is a pattern and follows links", "[policy]") {
  disk.add_link("/home/u/app/link", "/srv/data");
  const FileRules files =
      granted({denying(Right::read, "/home/u/app/link"), denying(Right::write, "/home/u/app/**/*.lock")});
  CHECK(rights(files, "/srv/data/a") == "---");
  CHECK(rights(files, "/home/u/app/link") == "r--");
  CHECK(rights(files, "/home/u/app/a/b.lock") == "r--");
}

TEST_CASE_METHOD(Amended, "a grant opens a guard only at or below it and a lock never", "[policy]") {
  const FileRules files =
      granted({allowing(Right::write, "/home/u"), allowing(Right::read, "/home/u/.ssh/deploy"),
               allowing(Right::write, "/home/u/.config/sbx/policy.json")});
  CHECK(rights(files, "/home/u/.ssh/id") == "---");
  CHECK(rights(files, "/home/u/.bashrc") == "r--");
  CHECK(rights(files, "/home/u/.ssh/deploy") == "r--");
  CHECK(rights(files, "/home/u/.config/sbx/policy.json") == "---");
}

TEST_CASE_METHOD(Amended, "a denial wins a tie with any grant but one for once", "[policy]") {
  const Grant no = denying(Right::write, "/srv");
  CHECK(rights(granted({no, allowing(Right::write, "/srv")}), "/srv") == "r--");
  CHECK(rights(granted({no, allowing(Right::write, "/srv", Span::once)}), "/srv") == "rwd");
}

TEST_CASE("a saved grant belongs to a repository or a workspace", "[policy]") {
  GitLayout git;
  git.common_directory = "/home/u/main/.git";
  Grant grant = allowing(Right::write, "/srv", Span::always);
  grant.owner = git.common_directory;
  CHECK(Project{"/home/u/tree", git}.is_under(grant));
  CHECK_FALSE(Project{"/home/u/tree", {}}.is_under(grant));
  grant.owner = "/home/u/tree";
  CHECK(Project{"/home/u/tree", git}.is_under(grant));
  grant.span = Span::session;
  CHECK_FALSE(Project{"/home/u/tree", git}.is_under(grant));
}

TEST_CASE("a child that cannot turn a setting off is told what to write instead", "[policy]") {
  for (const std::string key : {"sharedTemp", "allowGitCommonDir"}) {
    const Document child = child_document(R"({"filesystem": {")" + key + R"(": false}})");
    CHECK(policy_error_of([&] { require_narrowing(child); }) ==
          Holding{key + ": a child session keeps its parent's setting; name the folders in denyWrite"});
  }
}

TEST_CASE("a child's policy is refused for each key that could widen", "[policy]") {
  for (const auto& widening : std::vector<std::pair<std::string, std::string>>{
           {"filesystem.allowRead", R"({"filesystem": {"allowRead": ["a"]}})"},
           {"filesystem.allowWrite", R"({"filesystem": {"denyRead": ["b"], "allowWrite": ["a"]}})"},
           {"filesystem.allowDelete", R"({"filesystem": {"allowDelete": ["a"]}})"},
           {"filesystem.sharedTemp", R"({"filesystem": {"sharedTemp": true}})"},
           {"extends", R"({"extends": "workspace"})"},
           {"env.allow", R"({"env": {"allow": ["A"]}})"},
           {"env.set", R"({"env": {"set": {"A": "1"}}})"},
           {"ignoreViolations", R"({"ignoreViolations": {"*": ["/a"]}})"},
           {"approvals.mode", R"({"approvals": {"mode": "interactive"}})"},
           {"approvals.reviewer", R"({"approvals": {"reviewer": ["yes"]}})"}}) {
    CHECK(policy_error_of([&] { require_narrowing(child_document(widening.second)); }) ==
          Holding{"child.json: " + widening.first + ": a child session may only narrow"});
  }
}

TEST_CASE_METHOD(Amended, "no grant undoes a child's denial", "[policy]") {
  const Document document = child_document(R"({"filesystem": {"denyWrite": ["src"]}, "env": {"deny": ["A"]},
                                               "approvals": {"mode": "non-interactive"}})");
  require_narrowing(document);
  const Policy parent = with_grants(resolve(), {allowing(Right::write, "/srv")}, disk);
  const Policy child = with_grants(narrowed(parent, resolve_narrowing(document, setting, disk)),
                                   {allowing(Right::write, "/home/u/app/src/a", Span::once)}, disk);
  CHECK(rights(child.files, "/home/u/app/src/a") == "r--");
  CHECK(rights(child.files, "/home/u/app/b") == "rwd");
  CHECK(rights(child.files, "/srv/a") == "rwd");
  CHECK(child.environment.deny.back() == "A");
  CHECK_FALSE(child.approvals.asks());
}

}  // namespace sbx
