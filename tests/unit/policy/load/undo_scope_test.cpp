#include "policy/load/undo_scope.hpp"

#include "tests/catch.hpp"
#include "tests/unit/support/fake_account.hpp"

namespace sbx {
namespace {

bool keeps(const Policy& policy, std::string_view path) {
  const Decision decision = policy.undo_scope.decide(path, Access::write);
  return decision.allowed && decision.rule->origin.empty();
}

}  // namespace

TEST_CASE_METHOD(FakeAccount, "undo keeps every change but in temporary directories and caches", "[undo]") {
  const Policy policy = resolve();
  for (const char* path : {"/home/u/app/a", "/home/u/app/.git/index", "/home/u/notes", "/srv/a"})
    CHECK(keeps(policy, path));
  for (const char* path : {"/tmp/a", "/var/tmp/a", "/tmp/sbx-1-mine/a", "/dev/null", "/home/u/.cache/sbx/a",
                           "/home/u/.npm/_cacache/a"})
    CHECK_FALSE(keeps(policy, path));
  CHECK_FALSE(keeps(resolve(R"({"undo": {"enabled": false}})"), "/home/u/app/a"));
}

TEST_CASE_METHOD(FakeAccount, "undo keeps a workspace or a writable root in a temporary directory",
                 "[undo]") {
  disk.add_directory(setting.workspace = "/tmp/app");
  const Policy policy = with(R"("allowWrite": ["/var/tmp/data"])");
  CHECK(keeps(policy, "/tmp/app/a"));
  CHECK(keeps(policy, "/var/tmp/data/a"));
  CHECK_FALSE(keeps(policy, "/tmp/other"));
}

TEST_CASE_METHOD(FakeAccount, "what each layer excludes from undo adds up", "[undo]") {
  const Policy policy = resolve(R"({"undo": {"exclude": ["build"], "maxDays": 1, "maxMegabytes": 5}})",
                                R"({"undo": {"exclude": ["**/node_modules"], "maxDays": 2}})");
  CHECK_FALSE(keeps(policy, "/home/u/app/build/a"));
  CHECK_FALSE(keeps(policy, "/home/u/app/web/node_modules/a"));
  CHECK(keeps(policy, "/home/u/app/web/build"));
  CHECK(policy.undo.max_days() == 2);
  CHECK(policy.undo.max_megabytes() == 5);
}

}  // namespace sbx
