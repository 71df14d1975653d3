#include "platform/backend/control_groups.hpp"
#include "policy/load/amendment.hpp"
#include "policy/load/narrowing.hpp"
#include "policy/policy_error.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/fake_account.hpp"

namespace sbx {

TEST_CASE_METHOD(FakeAccount, "the lowest limit of all layers holds, also a child's", "[policy]") {
  const Policy parent = resolve(R"({"limits": {"memoryMegabytes": 500, "processes": 20}})",
                                R"({"limits": {"memoryMegabytes": 900, "processes": 10}})");
  CHECK(parent.limits == RunLimits{500, 10});
  const Narrowing part = narrowing_part(
      parse_document(R"({"limits": {"memoryMegabytes": 100, "processes": 99}})", "child.json", Layer::child));
  CHECK(part.left_out.empty());
  const RunLimits child = narrowed(parent, resolve_narrowing(part.document, setting, disk)).limits;
  CHECK(child == RunLimits{100, 10});
  CHECK(child.is_tighter_than(parent.limits));
  CHECK_FALSE(parent.limits.is_tighter_than(child));
  CHECK_FALSE(resolve().limits.any());
}

TEST_CASE_METHOD(FakeAccount, "a limit is a whole number that a command could live with", "[policy]") {
  const std::string member = GENERATE(R"("processes": 0)", R"("processes": 1.5)", R"("memoryMegabytes": 15)",
                                      R"("memoryMegabytes": "1G")");
  CHECK_THROWS_AS(resolve(R"({"limits": {)" + member + "}}"), PolicyError);
}

TEST_CASE("a limit without its controller is objected to by name", "[policy][promise-1]") {
  const Delegation delegation{"/group", {"pids"}};
  CHECK(delegation.objections({std::nullopt, 5}).empty());
  const std::vector<std::string> found = delegation.objections({100, 5});
  REQUIRE(found.size() == 1);
  CHECK(found.front().starts_with("limits.memoryMegabytes"));
}

}  // namespace sbx
