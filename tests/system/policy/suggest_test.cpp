// `sbxctl policy suggest`, whose diffs go through the real `patch`.

#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

struct Author : Sandbox {
  Author() { prepare("mkdir -p ~/.notes/deep ~/.ssh $OUTSIDE/a $OUTSIDE/b; echo key > ~/.ssh/id"); }

  void apply() { prepare("set -o pipefail; sbxctl policy suggest | patch --fuzz=0 " + file); }
  std::string rules(const Words& options = {}) {
    return administer(*this, Words{"policy", "suggest"} + options)["rules"].dump();
  }

  const std::string file = home + "/.config/sbx/policy.json";
};

}  // namespace

TEST_CASE_METHOD(Author, "a refused command works once the suggested diff is applied", "[suggest]") {
  const std::string before = GENERATE(
      "", "{} // mine", "{\r\n  // mine\r\n  \"filesystem\": { \"allowWrite\": [\"/srv/x\"] }\r\n}\r\n",
      "{\n\"filesystem\": { // mine\n},\n\n\n\n\n\n\n\n\n\"network\": {\"allowedDomains\": []}}");
  CAPTURE(before);
  if (!before.empty()) write_file(file, before);
  const std::string command = "touch ~/.notes/a ~/.notes/deep/b $OUTSIDE/a/c";
  REQUIRE(run(command).verdict() == "denied");
  run("curl -s http://registry.test/");
  CHECK(rules() == R"({"filesystem":{"allowWrite":["~/.notes",")" + outside +
                       R"(/a"]},"network":{"allowedDomains":["registry.test:80"]}})");
  CHECK((exists(file) ? read_file(file) : "") == before);
  apply();
  if (!before.empty()) CHECK_THAT(read_file(file), mentions("// mine"));
  CHECK(run(command).verdict() == "clean");
  CHECK(ctl({"check", "host", "registry.test:80"}).status == 0);
  const Finished again = ctl({"policy", "suggest"});
  CHECK(again.out.empty());
  CHECK_THAT(again.err, mentions("4 refusals: allowed by now"));
}

TEST_CASE_METHOD(Author, "suggest leaves out guards and what a person refused", "[suggest]") {
  run("cat ~/.ssh/id; echo >> ~/.bashrc; touch ~/.notes/a", {"--session", "one"});
  {
    Approver approver(*this);
    Child asking = start_run("touch ~/.notes/a", {"--session", "two"});
    approver.decide("deny");
    asking.finish();
  }
  run("touch $OUTSIDE/a/x; curl -s http://no.test/", {"--session", "one"});
  administer(*this, {"deny", "write", outside + "/a", "--session", "two"});
  administer(*this, {"deny", "host", "no.test", "--session", "two"});
  const Finished suggested = ctl({"policy", "suggest", "--session", "one"});
  CHECK(suggested.out.empty());
  CHECK_THAT(suggested.err, mentions("2 refusals: guarded") && mentions("3 refusals: refused by a person"));
}

TEST_CASE_METHOD(Author, "suggest chooses by session and time from any directory", "[suggest]") {
  run("touch $OUTSIDE/a/x", {"--session", "one"});
  run("touch $OUTSIDE/b/x", {"--session", "two"});
  administer(*this, {"session", "close", "one"});
  for (const std::string& place : {home, outside + "/a"}) {
    directory = place;
    CHECK(rules({"--session", "one", "--since", "1h"}) ==
          R"({"filesystem":{"allowWrite":[")" + outside + R"(/a"]}})");
  }
  CHECK(rules({"--since", "2200-01-01"}) == "{}");
  CHECK(ctl({"policy", "suggest", "--since", "soon"}).status == 2);
}

TEST_CASE_METHOD(Author, "a command's choice of names stays text in a suggestion", "[suggest]") {
  const std::string folder = "$OUTSIDE/$'\\e[2J\\n+\"$HOME*'";
  prepare("mkdir " + folder);
  REQUIRE(run("touch " + folder + "/x").verdict() == "denied");
  CHECK_THAT(ctl({"policy", "suggest"}).out, !mentions("\x1b"));
  apply();
  CHECK(run("touch " + folder + "/x").verdict() == "clean");
}

}  // namespace sbx::test
