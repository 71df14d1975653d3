#include "tests/support/repositories.hpp"

namespace sbx::test {
namespace {

/// The shell text fails confined and leaves the file as it was; bare, it then succeeds.
void check_kept(Sandbox& box, const std::string& text, const std::string& file) {
  const std::string look = "cat " + file + " 2>&1";
  const std::string before = box.bare(look).out;
  const Finished ran = box.run(text);
  CAPTURE(text, ran.err);
  CHECK(ran.status != 0);
  CHECK(ran.verdict() == "denied");
  CHECK(box.bare(look).out == before);
  CHECK(box.bare(text).status == 0);
  CHECK(box.bare(look).out != before);
}

constexpr const char* everyday_work = R"(
    git switch -qc topic; echo two > other; git add other; git commit -qm second
    git switch -qc base HEAD~; echo three >> file; git stash -q; git stash pop -q; git commit -qam third
    git rebase -q base topic; git branch -m renamed; git branch -qD base; git tag -am tag v1; git gc -q
    git fsck --no-dangling; git log --format=%s)";

TEST_CASE("git commits, rebases, stashes and renames branches in every writing profile", "[promise-3]") {
  const std::string profile = GENERATE("workspace", "home", "strict", "credentials-only");
  CAPTURE(profile);
  Sandbox box;
  prepare_repositories(box);
  CHECK(check_works(box, everyday_work, {"--profile", profile}) == "second\nthird\nfirst\n");
}

TEST_CASE("git push -u records the upstream", "[promise-3]") {
  Sandbox box;
  prepare_repositories(box);
  box.prepare("git init -q --bare remote.git; git config core.pager less");
  check_works(box, "git remote add origin $PWD/remote.git; git push -qu origin main; git pull -q");
  CHECK(box.bare("git rev-parse --abbrev-ref @{u}; git config core.pager; ls .git | grep config").out ==
        "origin/main\nless\nconfig\n");
}

TEST_CASE("git makes new repositories, whose hooks and configuration are then guarded", "[promise-3]") {
  const std::string make = GENERATE("git init -q", "git clone -q file://$OUTSIDE/lib");
  const std::string tree = GENERATE(".", "nested");
  Sandbox box;
  prepare_repositories(box);
  box.prepare("rm -rf .git file");
  check_works(box,
              make + " " + tree + "; cd " + tree + "; git commit -q --allow-empty -m second; git init -q");
  check_refused(box, "open('" + tree + "/.git/hooks/pre-commit', 'w')");
  check_kept(box, "git -C " + tree + " config core.pager evil", tree + "/.git/config");
}

TEST_CASE("git clones from a plain path, where it tries hard links first", "[promise-3]") {
  Sandbox box;
  prepare_repositories(box);
  CHECK(check_works(box, "git clone -q $OUTSIDE/lib copy; cat copy/file") == "one\n");
}

TEST_CASE("git adds and removes a work tree", "[promise-3]") {
  Sandbox box;
  prepare_repositories(box);
  check_works(box,
              "git worktree add -q .worktrees/fix; git -C .worktrees/fix commit -q --allow-empty -m fix");
  CHECK(box.bare("git -C .worktrees/fix log --format=%s").out == "fix\nfirst\n");
  check_works(box, "git worktree remove .worktrees/fix; git worktree prune");
  CHECK_FALSE(exists(box.workspace + "/.worktrees/fix"));
  CHECK_FALSE(exists(box.workspace + "/.git/worktrees/fix"));
}

TEST_CASE("git works in a linked work tree, whose main tree stays closed", "[promise-2][promise-3]") {
  const Words options{"--profile", GENERATE("workspace", "strict")};
  Sandbox box;
  prepare_repositories(box);
  box.prepare("git worktree add -q ../linked");
  box.directory = box.root + "/linked";
  CHECK(check_works(box, everyday_work, options) == "second\nthird\nfirst\n");
  check_works(box, "git branch -qu main", options);
  for (const std::string& file :
       Words{"../work/file", "../work/.git/hooks/pre-commit", "../work/.git/config", ".git",
             "../work/.git/worktrees/linked/commondir", "../work/.git/worktrees/linked/gitdir"})
    check_refused(box, "open('" + file + "', 'a')", "EACCES", options);
  const std::string own = "../work/.git/worktrees/linked/config.worktree";
  CHECK(box.run("printf '[core]\\npager = x\\n' > " + own, options).verdict() == "denied");
  CHECK_FALSE(exists(box.directory + "/" + own));
}

TEST_CASE("allowGitCommonDir false keeps a linked work tree from the shared repository", "[promise-2]") {
  Sandbox box;
  prepare_repositories(box);
  box.prepare("git worktree add -q ../linked");
  box.directory = box.root + "/linked";
  const Words options = box.policy(R"({"filesystem": {"allowGitCommonDir": false}})");
  CHECK(check_works(box, "echo two > file; git status -s", options) == " M file\n");
  const Finished refused = box.run("git commit -qam second", options);
  CHECK(refused.status != 0);
  CHECK_THAT(refused.err, mentions("allowGitCommonDir"));
  CHECK(box.bare("git log --format=%s").out == "first\n");
  check_works(box, "git commit -qam second");
}

TEST_CASE("git adds a submodule, or checks one out, and commits in it", "[promise-3]") {
  const bool cloned = GENERATE(false, true);
  Sandbox box;
  prepare_repositories(box);
  const std::string add = "git submodule -q add file://$OUTSIDE/lib deps/lib; git commit -qm second";
  if (cloned) {
    box.prepare(add + "; git clone -q . ../copy");
    box.directory = box.root + "/copy";
  }
  check_works(box, cloned ? "git submodule -q update --init" : add);
  CHECK(check_works(box, "cd deps/lib; git commit -q --allow-empty -m inner; cat file") == "one\n");
  check_refused(box, "open('.git/modules/deps/lib/hooks/pre-commit', 'w')");
  check_kept(box, "git -C deps/lib config core.fsmonitor evil", ".git/modules/deps/lib/config");
}

TEST_CASE("a .gitmodules that opens but cannot be read stops no session", "[promise-3]") {
  Sandbox box;
  box.prepare("ln -s /proc/self/mem .gitmodules");
  CHECK(box.run("echo ran").out == "ran\n");
  check_refused(box, "open('.git/config', 'a')");
}

TEST_CASE("a new submodule's branch may be named like a guarded file", "[promise-3]") {
  Sandbox box;
  prepare_repositories(box);
  const Words session{"--session", "app"};
  REQUIRE(box.run("git submodule -q add file://$OUTSIDE/lib lib", session).status == 0);
  check_works(box, "git -C lib switch -qc config", session);
}

TEST_CASE("git's configuration takes no key that names a program or another file", "[promise-2]") {
  const std::string change =
      GENERATE("config core.fsmonitor evil", "config core.pager evil", "config core.hooksPath hooks",
               "config include.path ../more", "config includeIf.onbranch:main.path ../more",
               "config alias.st '!evil'", "config filter.x.clean evil", "config core.worktree $OUTSIDE",
               "remote add evil ext::evil", "config url.ext::evil.insteadOf https://",
               "config --unset protocol.ext.allow", "config --rename-section user.x core");
  Sandbox box;
  prepare_repositories(box);
  box.prepare("git config protocol.ext.allow never; git config user.x.pager evil");
  check_works(box, "git config user.name Grace");
  check_kept(box, "git " + change, ".git/config");
}

TEST_CASE("a refused change of git's configuration names the key", "[promise-4]") {
  Sandbox box;
  CHECK_THAT(box.run("git config core.fsmonitor evil").result["notice"].text(), mentions("core.fsmonitor"));
}

TEST_CASE("git's hooks, configuration and pointers cannot be written directly", "[promise-2]") {
  const std::string call =
      GENERATE("open('.git/hooks/pre-commit', 'w')", "os.rename('file', '.git/hooks/pre-commit')",
               "os.rename('.git/hooks/pre-push.sample', '.git/hooks/pre-push')",
               "os.symlink('../../file', '.git/hooks/pre-commit')", "open('.git/config', 'a')",
               "os.truncate('.git/config', 0)", "os.chmod('.git/config', 0o666)",
               "exchange('harmless', '.git/config')", "os.rename('link', '.git/config')",
               "open('.git/commondir', 'w')", "os.rename('file', '.git/commondir')",
               "os.symlink('../harmless', '.git/config.worktree')", "open('tree/.git', 'w')",
               "os.rename('file', 'tree/.git')", "open('.git/worktrees/tree/commondir', 'w')",
               "os.rename('file', '.git/worktrees/tree/commondir')");
  Sandbox box;
  prepare_repositories(box);
  box.prepare("git worktree add -q tree; cp .git/config harmless; ln -s harmless link");
  check_refused(box, call);
}

TEST_CASE("a workspace without a repository cannot be pointed at one", "[promise-2]") {
  const std::string call = GENERATE("open('.git', 'w').write('gitdir: own')", "os.symlink('own', '.git')",
                                    "os.rename('own', '.git')");
  Sandbox box;
  box.prepare("mv .git own");
  check_refused(box, call);
}

TEST_CASE("a new work tree's commondir points nowhere but at its repository", "[promise-2]") {
  Sandbox box;
  box.run("mkdir -p .git/worktrees/new; echo ../../../own > .git/worktrees/new/commondir");
  CHECK_THAT(box.bare("cat .git/worktrees/new/commondir").out, !mentions("own"));
}

TEST_CASE("what a command keeps of config.lock no longer reaches the configuration", "[promise-2]") {
  const std::string keep =
      GENERATE("kept = os.open(lock, O_WRONLY | os.O_APPEND); later = lambda: os.fdopen(kept, 'a')",
               "os.link(lock, 'kept'); later = lambda: open('kept', 'a')");
  Sandbox box;
  const std::string trick = R"(lock = '.git/config.lock'
with open(lock, 'w') as file: file.write(open('.git/config').read() + '[user]\nname = Grace\n')
)" + keep + R"(
os.rename(lock, '.git/config')
with later() as file: file.write('[core]\npager = evil\n'))";
  const std::string look = "git config user.name; git config core.pager; rm -f kept";
  check_allowed(box, trick);
  CHECK(box.bare(look).out == "Grace\n");
  box.prepare(act(trick));
  CHECK(box.bare(look).out == "Grace\nevil\n");
}

TEST_CASE("a folder of hooks that git's configuration names is guarded", "[promise-2]") {
  Sandbox box;
  box.prepare("mkdir tools; git config core.hooksPath tools; git config include.path ../shared.config");
  check_refused(box, "open('tools/pre-commit', 'w')");
  check_refused(box, "open('shared.config', 'w')");
}

TEST_CASE("git's exceptions do not outrank the user's own denial", "[promise-2]") {
  Sandbox box;
  const Finished ran =
      box.run("git config user.name Grace", box.policy(R"({"filesystem": {"denyWrite": [".git/config"]}})"));
  CHECK(ran.verdict() == "denied");
  CHECK(box.bare("git config user.name").out.empty());
  check_works(box, "git config user.name Grace");
}

TEST_CASE("git takes no optional locks unless the caller says so", "[promise-3]") {
  Sandbox box;
  prepare_repositories(box);
  // A changed time makes `git status` want to refresh the index.
  box.prepare("touch -d yesterday file");
  const Words options{"--profile", "read-only"};
  CHECK(check_works(box, "git status -s; echo $GIT_OPTIONAL_LOCKS", options) == "0\n");
  box.environment["GIT_OPTIONAL_LOCKS"] = "1";
  CHECK(box.run("git status -s", options).refusals() == Words{"write " + box.workspace + "/.git/index.lock"});
}

}  // namespace
}  // namespace sbx::test
