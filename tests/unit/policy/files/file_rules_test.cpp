#include "policy/files/file_rules.hpp"

#include "tests/catch.hpp"
#include "tests/unit/support/rights.hpp"

namespace sbx {
namespace {

FileRule allow(Access access, std::string pattern, Layer layer = Layer::user, Rank rank = Rank::ordinary) {
  return {std::move(pattern), Effect::allow, access, rank, layer, "test"};
}

FileRule deny(Access access, std::string pattern, Layer layer = Layer::user, Rank rank = Rank::ordinary) {
  return {std::move(pattern), Effect::deny, access, rank, layer, "test"};
}

/// Also holds that the order of the rules does not matter.
std::string under(std::vector<FileRule> rules, std::string_view path) {
  std::string found = rights(FileRules(rules), path);
  CHECK(rights(FileRules({rules.rbegin(), rules.rend()}), path) == found);
  return found;
}

constexpr Access read = Access::read;
constexpr Access write = Access::write;

}  // namespace

TEST_CASE("what no rule covers is refused", "[policy]") {
  const FileRules rules({allow(write, "/a")});
  CHECK(rights(FileRules(), "/") == "---");
  CHECK(rights(rules, "/") == "---");
  CHECK(rights(rules, "/ab") == "---");
  CHECK(rules.decide("/b", read).reason() == "outside the readable roots");
  CHECK(rules.decide("/b", Access::remove).reason() == "outside the writable roots");
}

TEST_CASE("allowRead gives one rung and the other allows give three", "[policy]") {
  CHECK(under({allow(read, "/a")}, "/a/b/c") == "r--");
  CHECK(under({allow(write, "/a")}, "/a/b/c") == "rwd");
  CHECK(under({allow(Access::remove, "/a")}, "/a") == "rwd");
  CHECK(under({allow(write, "/a"), allow(read, "/a/b")}, "/a/b") == "rwd");
}

TEST_CASE("a deny takes its rung and those above it", "[policy]") {
  CHECK(under({allow(write, "/"), deny(Access::remove, "/a")}, "/a/b") == "rw-");
  CHECK(under({allow(write, "/"), deny(write, "/a")}, "/a/b") == "r--");
  CHECK(under({allow(write, "/"), deny(read, "/a")}, "/a/b") == "---");
}

TEST_CASE("the deepest rule wins on each rung", "[policy]") {
  const std::vector rules{allow(write, "/a"), deny(read, "/a/b"), allow(read, "/a/b/c"),
                          allow(write, "/a/b/c/d")};
  CHECK(under(rules, "/a/x") == "rwd");
  CHECK(under(rules, "/a/b/x") == "---");
  CHECK(under(rules, "/a/b/c/x") == "r--");
  CHECK(under(rules, "/a/b/c/d/x") == "rwd");
}

TEST_CASE("on a tie the later layer wins and then the deny", "[policy]") {
  CHECK(under({allow(write, "/a"), deny(read, "/a")}, "/a") == "---");
  CHECK(under({allow(write, "/a", Layer::option), deny(read, "/a")}, "/a") == "rwd");
  CHECK(under({allow(write, "/a"), deny(read, "/a", Layer::option)}, "/a") == "---");
  CHECK(under({allow(write, "/a", Layer::grant), deny(read, "/a/b", Layer::profile)}, "/a/b") == "---");
}

TEST_CASE("a deny cancels the allows of earlier layers below it", "[policy]") {
  CHECK(under({allow(write, "/a/b", Layer::profile), deny(write, "/a")}, "/a/b") == "r--");
  CHECK(under({allow(write, "/a/b"), deny(write, "/a")}, "/a/b") == "rwd");
  CHECK(under({allow(write, "/a/b", Layer::profile, Rank::essential), deny(read, "/a")}, "/a/b") == "rwd");
}

TEST_CASE("a deny pattern is as deep as what it matched", "[policy]") {
  const std::vector rules{allow(write, "/a/b/c"), deny(read, "/**/.env")};
  CHECK(under(rules, "/a/b/c/d/.env") == "---");
  CHECK(under(rules, "/a/b/c/.env/inside") == "---");
  CHECK(under(rules, "/a/b/c/.envrc") == "rwd");
  CHECK(under({allow(write, "/a/.env/b"), deny(read, "/**/.env")}, "/a/.env/b/x") == "rwd");
  CHECK(under({allow(write, "/a/.env/b"), deny(read, "/**/.env")}, "/a/.env/b/.env") == "---");
  CHECK(under({allow(write, "/a/b"), deny(read, "/a/**")}, "/a/b/c") == "---");
}

TEST_CASE("an allow pattern is as deep as its part before the double star", "[policy]") {
  CHECK(under({allow(write, "/a/**"), deny(read, "/a")}, "/a/b/c") == "---");
  CHECK(under({allow(write, "/a/**/c"), deny(read, "/a")}, "/a/b/c") == "rwd");
  CHECK(under({allow(write, "/a/**/c/d"), deny(read, "/a/b")}, "/a/b/c/d") == "---");
  CHECK(under({allow(write, "/a/*/c"), deny(read, "/a/b")}, "/a/b/c") == "rwd");
}

TEST_CASE("a star stays within one name and a double star may match none", "[policy]") {
  CHECK(under({allow(read, "/a/*/c")}, "/a/b/b/c") == "---");
  CHECK(under({allow(read, "/a/**/c")}, "/a/c") == "r--");
  CHECK(under({allow(read, "/a/\\*")}, "/a/b") == "---");
  CHECK(under({allow(read, "/a/\\*")}, "/a/*") == "r--");
}

TEST_CASE("a guard yields only to a rule without wildcards at or below it", "[policy]") {
  const FileRule guard =
      deny(read, "/h/.ssh", Layer::profile, GENERATE(Rank::credential, Rank::code, Rank::device));
  CHECK(under({guard, allow(write, "/h")}, "/h/.ssh/id") == "---");
  CHECK(under({guard, allow(write, "/h/.s*")}, "/h/.ssh/id") == "---");
  CHECK(under({guard, allow(write, "/h/.ssh/*")}, "/h/.ssh/id") == "---");
  CHECK(under({guard, allow(write, "/h/.ssh")}, "/h/.ssh/id") == "rwd");
  CHECK(under({guard, allow(read, "/h/.ssh/id")}, "/h/.ssh/id") == "r--");
  CHECK(under({guard, allow(read, "/h/.ssh/id")}, "/h/.ssh/other") == "---");
}

TEST_CASE("nothing outranks a locked rule", "[policy]") {
  const FileRule lock = deny(read, "/h/sbx", Layer::profile, Rank::locked);
  const Rank rank = GENERATE(Rank::ordinary, Rank::essential);
  CHECK(under({lock, allow(write, "/h/sbx", Layer::grant, rank)}, "/h/sbx") == "---");
  CHECK(under({lock, allow(write, "/h/sbx/a/b", Layer::grant, rank)}, "/h/sbx/a/b") == "---");
}

TEST_CASE("a refusal names the rule that is hardest to lift", "[policy]") {
  const FileRules rules({deny(read, "/a", Layer::profile, Rank::locked), deny(read, "/a/b"),
                         deny(write, "/c"), deny(Access::remove, "/c/d")});
  CHECK(rules.decide("/a/b", read).reason() == "denyRead /a (locked: test)");
  CHECK(rules.decide("/c/d", Access::remove).reason() == "denyDelete /c/d (test)");
  CHECK(rules.decide("/c/d", write).reason() == "denyWrite /c (test)");
}

TEST_CASE("a place knows which rules could begin below it", "[policy]") {
  const FileRules rules({allow(read, "/"), deny(write, "/a/b/c"), deny(read, "/d/**/key")});
  CHECK(rules.at("/a").may_hold(Effect::deny, write));
  CHECK_FALSE(rules.at("/a").may_hold(Effect::deny, read));
  CHECK_FALSE(rules.at("/a/x").may_hold(Effect::deny, write));
  CHECK(rules.at("/d/x/y").floats_below(Effect::deny, read));
  CHECK(rules.at("/a").named_entries() == std::vector<std::string>{"b"});
}

}  // namespace sbx
