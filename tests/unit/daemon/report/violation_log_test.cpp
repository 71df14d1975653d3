#include "daemon/report/violation_log.hpp"

#include "tests/catch.hpp"

namespace sbx {
namespace {

Violation refusal(const std::string& operation, const std::string& target,
                  Obstacle obstacle = Obstacle::no_rule) {
  return {Kind::file, operation, target, "a rule", obstacle, "python3"};
}

}  // namespace

TEST_CASE("a repeated refusal is listed once and counted", "[daemon]") {
  ViolationLog log;
  CHECK(log.add(refusal("write", "/a"), Relevance::always));
  CHECK(log.add(refusal("delete", "/a"), Relevance::always));
  CHECK_FALSE(log.add(refusal("write", "/a"), Relevance::always));
  const std::vector<Violation> listed = log.listed(false);
  REQUIRE(listed.size() == 2);
  CHECK(listed[0].count == 2);
  CHECK(listed[1].count == 1);
}

TEST_CASE("a flood is counted in a bounded list and hides no other sort", "[daemon]") {
  ViolationLog log;
  for (int i = 0; i < 10'000; ++i) log.add(refusal("write", "/" + std::to_string(i)), Relevance::always);
  CHECK(log.add(refusal("read", "/home/u/.ssh/id", Obstacle::guard), Relevance::always));
  const std::vector<Violation> listed = log.listed(false);
  CHECK(listed.size() == 256 + 16 + 1);
  CHECK(listed.back().target == "/home/u/.ssh/id");
  CHECK(std::ssize(listed) + log.unlisted() == 10'001);
}

TEST_CASE("an ignored refusal is dropped and a doubtful one shows only after a failure", "[daemon]") {
  ViolationLog log;
  CHECK_FALSE(log.add(refusal("write", "/usr/__pycache__"), Relevance::never));
  log.add(refusal("read", "/home/u/.npmrc"), Relevance::if_failed);
  CHECK(log.listed(false).empty());
  CHECK(log.listed(true).size() == 1);
  CHECK(log.unlisted() == 0);
}

TEST_CASE("an ignore rule needs both its target and its command", "[daemon]") {
  const Violation violation = refusal("write", "/srv/cache/x");
  const auto under = [&](const IgnoreRule& rule) { return relevance_of(violation, "make test", {rule}); };
  CHECK(under({"*", "/cache"}) == Relevance::never);
  CHECK(under({"python3", "/cache"}) == Relevance::never);
  CHECK(under({"make", "/cache"}) == Relevance::never);
  CHECK(under({"cargo", "/cache"}) == Relevance::always);
  CHECK(under({"*", "/other"}) == Relevance::always);
}

TEST_CASE("only a read is ignored unless the run fails", "[daemon]") {
  const std::vector<IgnoreRule> rules{{"*", "/.npmrc", true}};
  CHECK(relevance_of(refusal("read", "/home/u/.npmrc"), "npm ci", rules) == Relevance::if_failed);
  CHECK(relevance_of(refusal("write", "/home/u/.npmrc"), "npm ci", rules) == Relevance::always);
}

}  // namespace sbx
