#include "policy/text.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

TEST_CASE("a run with nothing to report is clean and adds no line", "[promise-4]") {
  Sandbox box;
  const Finished ran = box.run("echo out; echo err >&2", {"--session", "app"});
  CHECK(ran.out == "out\n");
  CHECK(ran.err == "err\n");
  CHECK(ran.verdict() == "clean");
  CHECK(ran.result["session"].text() == "app");
  CHECK(ran.result["backend"].text() == "warden");
  CHECK(ran.result["confined"].flag());
  CHECK(ran.result["attempts"].integer() == 1);
}

TEST_CASE("a violation names the real target, the rule, the program and how often", "[promise-4]") {
  Sandbox box;
  box.prepare(R"(ln -s "$OUTSIDE" link)");
  const Finished ran = box.run("echo $$; exec touch link/new link/new link/new");
  REQUIRE(ran.refusals() == Words{"write " + box.outside + "/new"});
  const Json violation = ran.result["violations"][0];
  CHECK(violation["kind"].text() == "file");
  CHECK(violation["rule"].text() == "outside the writable roots");
  CHECK(violation["program"].text() == "touch");
  CHECK(violation["pid"].integer() == std::stoi(ran.out));
  CHECK(violation["count"].integer() == 3);
  CHECK(violation["evidence"].text() == "gate");
}

TEST_CASE("the notice tells what was refused and what is writable, even if the program does not",
          "[promise-4]") {
  Sandbox box;
  const Finished ran = box.run("touch ~/a.db 2> /dev/null || exit 3");
  CHECK(ran.status == 3);
  for (const std::string& text : {ran.err, ran.result["notice"].text()}) {
    CHECK_THAT(text, mentions(box.home + "/a.db") && mentions("outside the writable roots") &&
                         mentions(box.workspace));
  }
  for (const std::string& line : split(trim(ran.err), '\n')) CHECK(line.starts_with("[sbx] "));
}

TEST_CASE("text that only looks like a refusal leaves the verdict clean", "[promise-4]") {
  Sandbox box;
  const Finished ran = box.run("touch own; chmod 0 own; cat own; echo 'Operation not permitted' >&2; exit 1");
  CHECK(ran.verdict() == "clean");
  CHECK_THAT(ran.err, mentions("Permission denied") && !mentions("[sbx]"));
  CHECK(ran.result["profile"].text() == "workspace");
  CHECK_THAT(ran.result["notice"].text(), mentions("refused nothing") && mentions(box.workspace));
}

TEST_CASE("a run that exits 0 despite refusals lists three and a count", "[promise-4]") {
  Sandbox box;
  const Finished ran = box.run("touch ~/f{1..7} 2> /dev/null; true");
  CHECK(ran.status == 0);
  CHECK(ran.verdict() == "denied");
  CHECK(ran.refusals().size() == 7);
  CHECK_THAT(ran.err, mentions("/f5") && !mentions("/f4") && mentions("4 more"));
}

TEST_CASE("a flood of refusals is counted, and hides no other sort", "[promise-4]") {
  Sandbox box;
  box.prepare("touch ~/.vault-token");
  const Finished ran =
      box.run(act("for i in range(3000): libc.mkdir(b'../outside/%d' % i, 0o700)") + "; cat ~/.vault-token");
  CHECK(ran.refusals().size() < 1000);
  CHECK(std::ssize(ran.refusals()) + ran.result["unlistedViolations"].integer() == 3001);
  CHECK_THAT(ran.result["notice"].text(), mentions("/.vault-token"));
  CHECK(ran.err.size() < 4000);
}

TEST_CASE("a file's name cannot forge a line of the notice or steer the terminal", "[promise-4]") {
  Sandbox box;
  const Finished ran = box.run(act(R"(open(OUTSIDE + '/a\n[sbx] forged\x1b[2J', 'w'))"));
  CHECK(ran.verdict() == "denied");
  CHECK_THAT(ran.err, mentions("forged") && !mentions("\n[sbx] forged") && !mentions("\x1b"));
}

TEST_CASE("an ignored violation is still refused, but not reported", "[promise-2][promise-4]") {
  const auto [name, policy] = GENERATE(table<std::string, std::string>(
      {{"__pycache__", "{}"}, {"noise", R"({"ignoreViolations": {"*": ["/noise"]}})"}}));
  Sandbox box;
  const Finished ran = box.run(act("os.mkdir(OUTSIDE + '/" + name + "')"), box.policy(policy));
  CHECK(ran.out == "EACCES\n");
  CHECK(ran.verdict() == "clean");
  CHECK(ran.err.empty());
}

TEST_CASE("a refusal that seldom matters is mentioned only when the run fails", "[promise-4]") {
  Sandbox box;
  const Words hidden = box.policy(R"({"filesystem": {"denyRead": ["node-compile-cache"]}})");
  box.prepare("touch node-compile-cache");
  CHECK(box.run("cat node-compile-cache; true", hidden).verdict() == "clean");
  CHECK(box.run("cat node-compile-cache", hidden).refusals() ==
        Words{"read " + box.workspace + "/node-compile-cache"});
}

TEST_CASE("concurrent runs get only their own violations", "[promise-4]") {
  Sandbox box;
  Child quiet = box.start_run("echo ready; read");
  REQUIRE(quiet.read_line() == "ready");
  CHECK(box.run("touch ~/new").verdict() == "denied");
  CHECK(quiet.finish("\n").verdict() == "clean");
}

TEST_CASE("executing an unreadable program is refused and reported", "[promise-2][promise-4]") {
  Sandbox box;
  box.prepare(R"(cp /bin/true "$OUTSIDE/tool")");
  const std::string tool = box.outside + "/tool";
  CHECK(box.start_run_words({tool}).finish().status == 0);
  const Finished ran =
      box.start_run_words(box.policy(R"({"filesystem": {"denyRead": ["../outside"]}})") + Words{tool})
          .finish();
  CHECK(ran.status == 126);
  CHECK(ran.refusals() == Words{"read " + tool});
}

TEST_CASE("a bad policy runs nothing and names the file and the fault", "[promise-1]") {
  const auto [text, named] = GENERATE(table<std::string, std::string>({
      {R"({"filesystem": {"denyRaed": ["x"]}})", "denyRead"},
      {R"({"filesystem": {"denyRead": "x"}})", "denyRead"},
      {R"({"filesystem": {"denyRead": ["x"], "denyRead": []}})", "denyRead"},
      {R"({"filesystem": {"denyRead": ["$NOT_SET/x"]}})", "NOT_SET"},
      {R"({"version": 2})", "version"},
      {R"({"filesystem": )", "ends early"},
      {"", "no content"},
  }));
  const bool users = GENERATE(false, true);
  Sandbox box;
  const Words options = users ? Words{} : box.policy(text);
  const std::string file = users ? box.home + "/.config/sbx/policy.json" : options[1];
  write_file(file, text);
  const Finished ran = box.run("touch ran", options);
  CHECK(ran.status == 125);
  CHECK_THAT(ran.err, mentions(file) && mentions(named));
  CHECK_FALSE(exists(box.workspace + "/ran"));
  CHECK(box.ctl(Words{"policy", "validate"} + options).status == 1);
}

TEST_CASE("a policy file that is missing runs nothing", "[promise-1]") {
  Sandbox box;
  const Finished ran = box.run("touch ran", {"--policy", "absent.json"});
  CHECK(ran.status == 125);
  CHECK_THAT(ran.err, mentions("absent.json"));
  CHECK_FALSE(exists(box.workspace + "/ran"));
}

TEST_CASE("without its warden the daemon runs nothing", "[promise-1]") {
  Sandbox box;
  box.prepare(R"sh(mkdir ../partial; cp "$(command -v sbxd)" "$(command -v sbxctl)" ../partial)sh");
  const Finished ran = box.bare("../partial/sbxctl run -- touch ran");
  CHECK(ran.status == 125);
  CHECK_THAT(ran.err, mentions("sbx-warden"));
  CHECK_FALSE(exists(box.workspace + "/ran"));
}

TEST_CASE("a path that merely contains an ignored one is reported", "[promise-4]") {
  Sandbox box;
  box.prepare("mkdir -p ~/dev/login");
  CHECK(check_refused(box, "open(HOME + '/dev/login/x', 'w')").refusals() ==
        Words{"write " + box.home + "/dev/login/x"});
}

}  // namespace
}  // namespace sbx::test
