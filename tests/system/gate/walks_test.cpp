#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/site.hpp"

namespace sbx::test {
namespace {

TEST_CASE("a walk past a denied folder is said to be complete, and nobody is asked", "[promise-4]") {
  const std::string walk = GENERATE("find ~/tree", "rg text ~/tree", "ls -R ~/tree", "grep -r text ~/tree");
  Sandbox box;
  if (!has_programs(box, {walk.substr(0, walk.find(' '))})) return;
  box.prepare("mkdir -p ~/tree/{closed,open}; echo text | tee ~/tree/closed/hidden ~/tree/open/seen");
  const Words options = box.policy(R"({"filesystem": {"denyRead": ["~/tree/closed"]}})");
  Approver user(box);
  const Finished ran = box.run(walk, options);
  CAPTURE(walk, ran.err);
  CHECK(ran.status != 0);
  CHECK_THAT(ran.out, mentions("seen") && !mentions("hidden"));
  CHECK(ran.refusals() == Words{"read " + box.home + "/tree/closed"});
  CHECK_THAT(ran.result["notice"].text(), mentions("output is complete"));
  CHECK(user.has_no_news());
  CHECK_THAT(box.bare(walk).out, mentions("hidden"));
}

TEST_CASE("under strict, a walk does not wait at a folder that no rule covers", "[promise-4]") {
  Sandbox box;
  Approver user(box);
  const Finished ran = box.run("find . $OUTSIDE -name HEAD", {"--profile", "strict"});
  CHECK(ran.out == "./.git/HEAD\n");
  CHECK_THAT(ran.result["notice"].text(), mentions("output is complete"));
  CHECK(user.has_no_news());
}

TEST_CASE("what is more than a walk is asked about, and not said to be complete", "[promise-4]") {
  const std::string text = GENERATE("ls ~/.aws", "find ~/.aws; cat ~/.vault-token");
  Sandbox box;
  box.prepare("mkdir ~/.aws; touch ~/.vault-token");
  Approver user(box);
  Child command = box.start_run(text);
  CHECK(user.decide("deny")["when"].text() == "after-failure");
  CHECK_THAT(command.finish().result["notice"].text(), !mentions("output is complete"));
}

}  // namespace
}  // namespace sbx::test
