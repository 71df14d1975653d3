#include "client/authoring/suggestion.hpp"

#include "policy/text.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/fake_account.hpp"

namespace sbx {
namespace {

struct History : FakeAccount {
  Violation& file(Access access, const std::string& path) {
    return violations.emplace_back(file_violation(path, policy.files.decide(path, access)));
  }
  Violation& host(const std::string& target) {
    const Destination destination = Destination::parse(target).value();
    return violations.emplace_back(host_violation(destination, policy.network.decide(destination)));
  }

  Suggestion suggest() {
    const PresentRules present{policy.files, policy.network};
    std::vector<Refusal> refusals;
    refusals.reserve(violations.size());
    for (const Violation& violation : violations) refusals.push_back({violation, &present});
    return suggest_rules(refusals, vetoes, "/home/u", disk);
  }
  /// Each list of rules, then each count of what is left out.
  std::string outline() {
    const Suggestion suggestion = suggest();
    std::vector<std::string> parts;
    for (const auto& [section, lists] : suggestion.additions) {
      for (const auto& [key, items] : lists) parts.push_back(key + " " + join(items, " "));
    }
    for (const auto& [omission, count] : suggestion.left_out)
      parts.push_back(std::to_string(count) + " " + std::string(name_of(omission)));
    return join(parts, "; ");
  }

  Policy policy = resolve();
  std::vector<Violation> violations;
  std::vector<Permission> vetoes;
};

}  // namespace

TEST_CASE_METHOD(History, "a suggestion names directories but not home and folds them", "[suggest]") {
  file(Access::write, "/home/u/.notes/deep/b");
  file(Access::remove, "/home/u/.notes/a");
  file(Access::write, "/home/u/.notes-2/a");
  file(Access::write, "/home/u/top");
  file(Access::write, "/top");
  file(Access::write, "/home/u");
  CHECK(outline() == R"(allowWrite "~/.notes" "~/.notes-2" "~/top" "/top"; 1 unfit)");
}

TEST_CASE_METHOD(History, "under a deny rule a suggestion names the one file", "[suggest]") {
  policy = with(R"("denyRead": ["~/work/papers", "**/.env"])");
  file(Access::write, "/home/u/work/log");
  file(Access::read, "/home/u/work/papers/a");
  file(Access::read, "/home/u/work/papers/b");
  file(Access::write, "/home/u/work/papers/b");
  file(Access::read, "/home/u/app/.env");
  CHECK(outline() == R"(allowRead "~/work/papers/a"; allowWrite "~/work" "~/work/papers/b"; 1 denied)");
}

TEST_CASE_METHOD(History, "no suggestion opens a guard or a locked path or a link", "[suggest]") {
  disk.add_link("/home/u/link", "/home/u/.ssh/id");
  file(Access::read, "/home/u/.ssh/id");
  file(Access::write, "/home/u/.bashrc");
  file(Access::read, "/dev/video0");
  file(Access::write, "/home/u/.aws/config").obstacle = Obstacle::rule;
  file(Access::read, "/home/u/.config/sbx/policy.json");
  file(Access::remove, "/home/u/link");
  violations.push_back(socket_violation("/run/a.sock", policy.network.decide_socket("/run/a.sock")));
  CHECK(outline() == "5 guarded; 1 fixed; 1 unfit");
}

TEST_CASE_METHOD(History, "no suggestion covers what a person refused", "[suggest]") {
  vetoes = {{Right::write, "/srv/a/no"},
            {Right::read, "/srv/b"},
            {Right::host, "*.no.test"},
            {Right::host, "127.0.0.1:80"}};
  for (const char* path : {"/srv/a/no", "/srv/a/other", "/srv/b/c/d"}) file(Access::write, path);
  file(Access::write, "/srv/c/no").approval = Approval::refused;
  host("a.no.test:443");
  host("[::1]:80");
  CHECK(outline() == R"(allowWrite "/srv/a/other"; 5 refused)");
}

TEST_CASE_METHOD(History, "hosts and local ports are suggested unless the policy has decided them since",
                 "[suggest]") {
  for (const char* target : {"a.test:443", "a.test:443", "b.test:443", "c.test:443", "127.0.0.1:5432",
                             "[::1]:5432", "[fe80::1]:80"})
    host(target);
  policy = resolve(R"({"network": {"allowedDomains": ["b.test"], "deniedDomains": ["c.test"]}})");
  CHECK(outline() == R"(allowLocalPorts 5432; allowedDomains "a.test:443"; 1 allowed; 1 guarded; 1 denied)");
}

TEST_CASE_METHOD(History, "a suggested rule means exactly its path", "[suggest]") {
  setting.environment["HOME"] = "/home/u";
  for (const std::string name : {"*", "[a]?", "$HOME", "${HOME}", "a\\b\"", "blank ", "\x1b[2J\n", "é"})
    file(Access::write, "/srv/" + name + "/file");
  const std::string text = add_to_policy("{}", "p", suggest().additions).text;
  CHECK(text.find('\x1b') == std::string::npos);
  policy = resolve(text);
  CHECK(outline() == "8 allowed");
  for (const char* other : {"/srv/other/file", "/srv/ab/file", "/srv/home/u/file", "/srv/blank/file"})
    CHECK_FALSE(policy.files.decide(other, Access::write).allowed);
  file(Access::write, "/srv/\xff/file");
  file(Access::write, "/srv/{a,b}/file");
  CHECK(outline() == "8 allowed; 2 unfit");
}

}  // namespace sbx
