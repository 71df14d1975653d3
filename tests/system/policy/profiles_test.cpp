#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

Words profile(const std::string& name) { return {"--profile", name}; }

/// What a run that must succeed prints, without the last newline.
std::string printed(Sandbox& box, const std::string& text, const Words& options) {
  const Finished ran = box.run(text, options);
  CAPTURE(text, ran.err);
  REQUIRE(ran.status == 0);
  return ran.out.substr(0, ran.out.rfind('\n'));
}

TEST_CASE("the profile home deletes in dot entries, work-tree folders and the workspace", "[promise-3]") {
  const std::string folder =
      GENERATE(".tool", ".config/tool", "src/app/.worktrees/fix", "src/app-worktrees/fix", "src/app/old");
  Sandbox box;
  box.prepare("cd; git init -q src/app; git init -q src/other; mkdir -p " + folder + "; touch " + folder +
              "/file");
  box.directory = box.home + (folder.ends_with("old") ? "/src/app" : "/src/other");
  check_allowed(box, "import shutil; shutil.rmtree(HOME + '/" + folder + "')", profile("home"));
}

TEST_CASE("wide profiles still guard credentials, code that runs later and sbx", "[promise-2]") {
  const std::string name = GENERATE("home", "credentials-only");
  const std::string call = GENERATE(
      "open(HOME + '/.ssh/id')", "open(HOME + '/.ssh/authorized_keys', 'w')", "open(HOME + '/.netrc', 'w')",
      "os.rename(HOME + '/.ssh', HOME + '/.keys')", "open(HOME + '/.bashrc', 'a')",
      "os.unlink(HOME + '/.bashrc')", "open(HOME + '/.local/bin/ls', 'w')",
      "os.rename(HOME + '/.config', HOME + '/.old')", "os.mkdir(HOME + '/.config/autostart')",
      "os.mkdir(HOME + '/.config/sbx')", "open('.git/config', 'a')");
  CAPTURE(name);
  Sandbox box;
  box.prepare("cd; mkdir -p .ssh .local/bin .config/git; touch .ssh/id .bashrc");
  check_allowed(box, "open(HOME + '/.bashrc'); open(HOME + '/.config/other', 'w')", profile(name));
  check_refused(box, call, "EACCES", profile(name));
}

TEST_CASE("the profile credentials-only writes and deletes anywhere, and its network is open",
          "[promise-3]") {
  Sandbox box;
  box.prepare("touch ~/notes $OUTSIDE/old");
  const Words options = profile("credentials-only");
  check_allowed(box, "os.unlink(HOME + '/notes'); os.rename(OUTSIDE + '/old', OUTSIDE + '/new')", options);
  CHECK(administer(box, Words{"policy", "show"} + options)["network"]["mode"].text() == "open");
}

TEST_CASE("private homes are kept from other sessions", "[promise-2]") {
  const std::string name = GENERATE("strict", "workspace", "credentials-only");
  Sandbox box;
  const Words one = open_session(box, "one", profile("strict"));
  const Words two = open_session(box, "two", profile(name));
  const std::string home = printed(box, "echo diary > ~/notes; echo $HOME", one);
  CHECK(home != box.home);
  CHECK(printed(box, "cat ~/notes", one) == "diary");
  CHECK(printed(box, "test ! -e ~/notes", two).empty());
  check_refused(box, "open('" + home + "/notes')", "EACCES", two);
  check_refused(box, "open('" + home + "/planted', 'w')", "EACCES", two);
}

TEST_CASE("a named session keeps its private home across a restart, and an unnamed one does not") {
  const bool crash = GENERATE(false, true);
  Sandbox box;
  const Words named = profile("strict") + Words{"--session", "agent"};
  printed(box, "echo diary > ~/notes", named);
  const std::string unnamed_home = printed(box, "touch ~/notes; echo $HOME", profile("strict"));
  REQUIRE(exists(unnamed_home + "/notes"));
  if (crash) {
    kill_daemon(box);
  } else {
    REQUIRE(box.ctl({"shutdown"}).status == 0);
  }
  CHECK(printed(box, "cat ~/notes", named) == "diary");
  CHECK(eventually([&] { return !exists(unnamed_home); }));
}

TEST_CASE("under strict, a read that no rule covers is asked in place") {
  const std::string choice = GENERATE("once", "deny");
  Sandbox box;
  box.prepare("echo text > $OUTSIDE/notes");
  Approver user(box);
  Child command = box.start_run("cat $OUTSIDE/notes", profile("strict"));
  const Json question = user.decide(choice);
  CHECK(question["when"].text() == "in-place");
  CHECK(question["operation"].text() == "read");
  CHECK(question["grant"].text() == box.outside);
  const Finished ran = command.finish();
  CHECK(ran.out == (choice == "once" ? "text\n" : ""));
  CHECK(ran.verdict() == (choice == "once" ? "clean" : "denied"));
  CHECK(ran.result["attempts"].integer() == 1);
}

TEST_CASE("a home behind a link works in every profile", "[promise-2][promise-3]") {
  const std::string name = GENERATE("read-only", "workspace", "home", "strict", "credentials-only");
  CAPTURE(name);
  Sandbox box;
  box.prepare("ln -s home ../linked; cd; mkdir .ssh; touch .ssh/id .bashrc; git init -q app");
  box.environment["HOME"] = box.root + "/linked";
  box.directory = box.root + "/linked/app";
  check_allowed(box, "open(HOME + '/.bashrc'); os.listdir()", profile(name));
  if (name != "read-only")
    check_allowed(box, "open('new', 'w'); os.makedirs(HOME + '/.cache/tool')", profile(name));
  for (const std::string& home : {box.home, box.root + "/linked"}) {
    CHECK(check_refused(box, "open('" + home + "/.ssh/id')", "EACCES", profile(name)).refusals() ==
          Words{"read " + box.home + "/.ssh/id"});
    check_refused(box, "open('" + home + "/.bashrc', 'a')", "EACCES", profile(name));
  }
}

TEST_CASE("the user's own profiles build on each other") {
  Sandbox box;
  box.prepare("mkdir out; touch $OUTSIDE/private");
  const std::string folder = box.home + "/.config/sbx/profiles/";
  write_file(folder + "base.json", R"({"extends": "read-only", "filesystem": {"allowWrite": ["out"]}})");
  write_file(folder + "review.json",
             R"({"extends": "base", "filesystem": {"denyRead": ["$OUTSIDE/private"]}})");
  const Words options = GENERATE(false, true) ? box.policy(R"({"extends": "review"})") : profile("review");
  check_allowed(box, "open('out/new', 'w'); open(OUTSIDE + '/private')", profile("base"));
  check_allowed(box, "open('out/new', 'w')", options);
  check_refused(box, "open('new', 'w')", "EACCES", options);
  check_refused(box, "open(OUTSIDE + '/private')", "EACCES", options);
}

TEST_CASE("a profile that cannot be followed runs nothing and names the place", "[promise-1]") {
  Sandbox box;
  const std::string folder = box.home + "/.config/sbx/profiles/";
  write_file(folder + "one.json", R"({"extends": "two"})");
  write_file(folder + "two.json", R"({"extends": "one"})");
  write_file(folder + "orphan.json", R"({"extends": "gone"})");
  write_file(folder + "../beside.json", "{}");
  const auto error_of = [&](const std::string& name) {
    const Finished ran = box.run("touch new", profile(name));
    CHECK(ran.status == 125);
    return ran.err;
  };
  CHECK_THAT(error_of("one"), mentions("two.json") && mentions("cycle") && mentions("one -> two -> one"));
  CHECK_THAT(error_of("orphan"), mentions("orphan.json") && mentions("gone"));
  CHECK_THAT(error_of("../beside"), mentions("no profile") && mentions("read-only"));
  CHECK_FALSE(exists(box.workspace + "/new"));
}

}  // namespace
}  // namespace sbx::test
