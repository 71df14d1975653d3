// Writes to protected files, which are installed if they are harmless, the user's own, or approved.

#include "tests/support/approver.hpp"
#include "tests/support/repositories.hpp"
#include "tests/support/site.hpp"

namespace sbx::test {
namespace {

/// `main` and `topic` differ in two protected files, and only `topic` has a third and a link.
void prepare_branches(Sandbox& box) {
  prepare_repositories(box);
  box.prepare(R"(mkdir .claude; echo one | tee .claude/settings.json > .envrc; git add .; git commit -qm one
                 git switch -qc topic; echo two > .claude/settings.json; git commit -qam two
                 mkdir -p sub/.cursor; echo three | tee .envrc > sub/.cursor/hooks.json; ln -s ../file .claude/link
                 git add .; git commit -qm three; git switch -q main)");
}

/// Makes the branch `made`, whose protected files hold "planted", without writing one.
constexpr const char* forge_branch = R"(export GIT_INDEX_FILE=$TMPDIR/index; git read-tree main
    for file in .envrc .claude/settings.json; do
      git update-index --cacheinfo 100644,$(echo planted | git hash-object -w --stdin),$file
    done
    git branch made $(git commit-tree -p main -m x $(git write-tree)))";

std::string state_of(Sandbox& box) {
  return box.bare("git status --porcelain; cat .claude/settings.json .envrc").out;
}

TEST_CASE("git moves among the user's versions of protected files", "[promise-3]") {
  const auto [work, state] = GENERATE(table<std::string, std::string>(
      {{"git switch -q topic; test -L .claude/link; git diff-files --quiet -- file", "two\nthree\n"},
       {"git switch -q topic; git switch -q main; test ! -e sub", "one\none\n"},
       {"git commit -q --allow-empty -m x; git merge -q --no-edit topic", "two\nthree\n"},
       {"git commit -q --allow-empty -m x; git rebase -q main topic", "two\nthree\n"},
       {"git reset -q --hard topic~", "two\none\n"},
       {"git gc -q; git worktree add -q --detach node topic; cat node/.envrc; git worktree remove node",
        "one\none\n"},
       {"git clone -q . copy; test -e copy/.envrc; rm -rf copy", "one\none\n"}}));
  Sandbox box;
  prepare_branches(box);
  check_works(box, work);
  CHECK(state_of(box) == state);
}

TEST_CASE("a stash gives the user's own edit back, also in a later session", "[promise-3]") {
  Sandbox box;
  prepare_branches(box);
  box.prepare("echo mine > .envrc");
  check_works(box, "git stash -q");
  CHECK(state_of(box) == "one\none\n");
  REQUIRE(box.ctl({"shutdown"}).status == 0);
  check_works(box, "git stash pop -q");
  CHECK(state_of(box) == " M .envrc\none\nmine\n");
}

TEST_CASE("a branch that the user makes after a command's commits is still the user's", "[promise-3]") {
  Sandbox box;
  prepare_branches(box);
  check_works(box, "git commit -q --allow-empty -m agent");
  box.prepare("git switch -qc later; echo later > .envrc; git commit -qam later; git switch -q main");
  check_works(box, "git switch -q later");
  CHECK(state_of(box) == "one\nlater\n");
}

TEST_CASE("a version that a command has forged is held, whatever happens to its ref", "[promise-7]") {
  const std::string meanwhile = GENERATE("true", "git pack-refs --all", "mv $PWD $PWD.x; mv $PWD.x $PWD",
                                         "git branch -f made $(git commit-tree -p made -m user made^{tree})");
  CAPTURE(meanwhile);
  Sandbox box;
  prepare_branches(box);
  check_works(box, forge_branch);
  kill_daemon(box);
  box.prepare(meanwhile);
  const Finished ran = box.run("git switch -q made");
  CHECK(ran.verdict() == "denied");
  CHECK(state_of(box) == " M .claude/settings.json\n M .envrc\none\none\n");
  const std::string run = ran.result["run"].text();
  CHECK_THAT(ran.err, mentions("work tree now differs from the branch") && mentions("sbxctl review " + run));

  const Finished shown = box.ctl({"review", run});
  CHECK(shown.status == 1);
  CHECK_THAT(shown.out, mentions("-one\n+planted\n"));
  CHECK(box.ctl({"review", run, "--yes"}).status == 0);
  CHECK(state_of(box) == "planted\nplanted\n");
}

TEST_CASE("neither a swapped object nor a ref written through a second name passes for the user's",
          "[promise-7]") {
  const bool swaps = GENERATE(true, false);
  Sandbox box;
  prepare_branches(box);
  check_works(box, forge_branch + std::string(swaps ? R"(
      object() { echo .git/objects/$(git rev-parse $1 | sed 's|..|&/|'); }
      cp -f $(object made^{tree}) $(object topic^{tree}))"
                                                    : "; git branch spare; ln .git/refs/heads/spare alias"));
  if (!swaps) check_works(box, R"(git commit-tree -m y made^{tree} > alias; rm alias)");
  CHECK(box.run("git checkout -q made -- .envrc").verdict() == "denied");
  CHECK(read_file(box.workspace + "/.envrc") == "one\n");
}

TEST_CASE("other versions take one question, with the diff", "[promise-7]") {
  const bool agrees = GENERATE(true, false);
  Sandbox box;
  prepare_branches(box);
  check_works(box, forge_branch);
  Approver user(box);
  Child run = box.start_run("git switch -q made; cat .envrc");
  const Json question = user.decide(agrees ? "once" : "deny");
  CHECK(question["paths"].size() == 2);
  CHECK_THAT(question["diff"].text(), mentions(".envrc\n@@ -1,1 +1,1 @@\n-one\n+planted\n"));
  const Finished ran = run.finish();
  CHECK(ran.out == (agrees ? "planted\n" : "one\n"));
  CHECK(approvals(ran) == (agrees ? Words{} : Words{"refused", "refused"}));
  CHECK(user.has_no_news());
}

TEST_CASE("review overwrites no later edit unseen", "[promise-9]") {
  Sandbox box;
  prepare_branches(box);
  const std::string run = box.run("echo planted > .envrc").result["run"].text();
  box.prepare("echo mine > .envrc");
  CHECK(box.ctl({"review", run, "--yes"}).status == 2);
  CHECK(box.ctl({"review", run, "--discard"}).status == 0);
  CHECK(read_file(box.workspace + "/.envrc") == "mine\n");
}

TEST_CASE("a project's policy does not go back to an earlier version unasked", "[promise-1]") {
  Sandbox box;
  prepare_repositories(box);
  box.prepare(
      R"(mkdir .sbx; echo '{"filesystem": {"denyRead": ["key"]}}' > .sbx/policy.json; git add .; git commit -qm x)");
  CHECK(box.run("git reset -q --hard HEAD~").verdict() == "denied");
  CHECK(exists(box.workspace + "/.sbx/policy.json"));
}

TEST_CASE("a generator writes an editor's harmless settings, and they can be undone", "[promise-3]") {
  Sandbox box;
  const Finished ran =
      box.run(R"(mkdir -p app/.vscode; cd app/.vscode; echo '{"recommendations": []}' > extensions.json
                                  echo '{"editor.tabSize": 2}' > settings.json; cat settings.json)");
  CHECK(ran.out == "{\"editor.tabSize\": 2}\n");
  CHECK(ran.verdict() == "clean");
  CHECK(box.ctl({"undo", ran.result["run"].text()}).status == 0);
  CHECK_FALSE(exists(box.workspace + "/app"));
  CHECK(box.run(R"(mkdir .vscode; echo '{"git.path": "./evil"}' > .vscode/settings.json)").verdict() ==
        "denied");
  CHECK_FALSE(exists(box.workspace + "/.vscode/settings.json"));
}

TEST_CASE("a staged write that is cut short leaves the old file whole", "[promise-7]") {
  Sandbox box;
  box.prepare("printf 'nodejs 20\\npython 3\\n' > .tool-versions");
  box.run("sh -c 'exec > .tool-versions; echo nodejs 22; kill -KILL $$'");
  CHECK(read_file(box.workspace + "/.tool-versions") == "nodejs 20\npython 3\n");
  check_works(box, "sh -c 'exec > .tool-versions; echo nodejs 22'");
  CHECK(read_file(box.workspace + "/.tool-versions") == "nodejs 22\n");
}

TEST_CASE("installing hooks as husky does is one question, and doing it again is none",
          "[promise-3][promise-7]") {
  const bool agrees = GENERATE(true, false);
  const std::string install = act(R"(import subprocess
subprocess.run(['git', 'config', 'core.hooksPath', '.husky/_'], check=True)
if os.path.exists('.husky/_/h'): os.unlink('.husky/_/h')
os.makedirs('.husky/_', exist_ok=True)
for name in ['pre-commit', 'pre-push', 'h']: open('.husky/_/' + name, 'w').write('#!/bin/sh\n'))");
  Sandbox box;
  Approver user(box);
  Child run = box.start_run(install);
  CHECK(user.decide(agrees ? "once" : "deny")["paths"].size() == 4);
  const Finished ran = run.finish();
  CHECK(ran.status == 0);
  CHECK(box.bare("git config core.hooksPath; ls .husky/_").out ==
        (agrees ? ".husky/_\nh\npre-commit\npre-push\n" : ""));
  agrees ? static_cast<void>(check_works(box, install))
         : [&] { CHECK_THAT(ran.err, mentions("hooks are not installed")); }();
  CHECK(user.has_no_news());
}

TEST_CASE("a hook manager's hooks are one question, before the first is written", "[promise-7]") {
  Sandbox box;
  box.prepare("git init -q; cp /bin/dash lefthook");
  const std::string install =
      "./lefthook -ec 'for hook in pre-commit pre-push; do echo x > .git/hooks/$hook; done'";
  CHECK_THAT(box.run(install).err, mentions("hooks are not installed"));
  Approver user(box);
  Child run = box.start_run(install);
  CHECK(user.decide("once")["grant"].text() == box.workspace + "/.git/hooks");
  CHECK(run.finish().verdict() == "clean");
  check_works(box, install);
}

TEST_CASE("git-lfs installs its hooks and pushes its files", "[promise-3]") {
  Sandbox box;
  if (!has_programs(box, {"git-lfs"})) return;
  prepare_repositories(box);
  box.prepare("git init -q --bare remote.git; echo remote.git > .gitignore");
  check_works(
      box, R"(git lfs install --local; git lfs track '*.bin'; echo large > a.bin; git add .; git commit -qm a
                      git remote add origin file://$PWD/remote.git; git push -q origin main)");
  CHECK(box.bare("cat remote.git/lfs/objects/*/*/*").out == "large\n");
}

}  // namespace
}  // namespace sbx::test
