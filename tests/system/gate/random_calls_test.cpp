#include <algorithm>

#include "policy/text.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

/// In the workspace a directory that cannot be searched is protected whole, since it may hold a repository.
/// So the odd seeds run there and close none, and the even ones run in the temporary directory.
void compare_with_bare(Sandbox& box, int seed, const Words& options) {
  const bool in_workspace = seed % 2 == 1;
  const auto calls_in = [&](const std::string& side) {
    const std::string folder = side + std::to_string(seed);
    return (in_workspace ? "mkdir " + folder + " && cd " + folder : "cd $(mktemp -d)") +
           " && random-file-calls " + std::to_string(seed) +
           (in_workspace ? " 600 100" : " 600 0; s=$?; rm -r $PWD; exit $s");
  };
  const Finished bare = box.bare(calls_in("bare"));
  const Finished confined = box.run(calls_in("confined"), options);
  CAPTURE(seed, confined.err);
  REQUIRE(bare.status == 0);
  REQUIRE(confined.status == 0);
  CHECK(confined.verdict() == "clean");
  // Everything after the first difference follows from it.
  const Words expected = split(bare.out + "end", '\n');
  const Words found = split(confined.out + "end", '\n');
  const auto [wanted, got] = std::ranges::mismatch(expected, found);
  if (wanted != expected.end() && got != found.end()) CHECK(*got == *wanted);
  CHECK(found.size() > 600);
}

TEST_CASE("random file calls give the same results and tree as bare", "[promise-3]") {
  Sandbox box;
  for (int seed = 1; seed <= 30; ++seed) compare_with_bare(box, seed, {});
}

TEST_CASE("random file calls give the same results and tree when the gate performs every read",
          "[promise-3]") {
  Sandbox box;
  // The pattern lies beside the calls, since under it a directory that cannot be listed may not be moved.
  const Words options = box.policy(R"({"filesystem": {"denyRead": ["vault/**/*.secret"]}})");
  for (int seed = 101; seed <= 130; ++seed) compare_with_bare(box, seed, options);
}

}  // namespace
}  // namespace sbx::test
