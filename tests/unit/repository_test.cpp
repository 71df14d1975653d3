#include "policy/git/repository.hpp"

#include "policy/git/git_exceptions.hpp"
#include "policy/lists.hpp"
#include "tests/catch.hpp"
#include "tests/unit/fake_account.hpp"

namespace sbx {
namespace {

void add_git_directory(FakeDisk& disk, const std::string& path) {
  disk.add_file(path + "/HEAD");
  disk.add_directory(path + "/objects");
}

/// Makes `~/app` a work tree of `~/main`, whose record of it names `recorded`.
void add_work_tree(FakeDisk& disk, const std::string& recorded) {
  add_git_directory(disk, "/home/u/main/.git");
  disk.add_file("/home/u/app/.git", "gitdir: /home/u/main/.git/worktrees/app\n");
  disk.add_file("/home/u/main/.git/worktrees/app/commondir", "../..\n");
  disk.add_file("/home/u/main/.git/worktrees/app/gitdir", recorded + "/.git\n");
}

/// Gives `~/app` so many work trees in its folder `trees`.
void add_work_trees(FakeDisk& disk, int count) {
  add_git_directory(disk, "/home/u/app/.git");
  for (int number = 0; number < count; ++number) {
    const std::string pointer = "/home/u/app/trees/" + std::to_string(number) + "/.git";
    const std::string record = "/home/u/app/.git/worktrees/" + std::to_string(number);
    disk.add_file(pointer, "gitdir: " + record);
    disk.add_file(record + "/commondir", "../..");
    disk.add_file(record + "/gitdir", pointer);
  }
}

}  // namespace

TEST_CASE_METHOD(FakeAccount, "the default workspace is the nearest work tree below home", "[policy]") {
  add_git_directory(disk, "/home/u/.git");
  CHECK(default_workspace(disk, "/home/u/app/src", "/home/u") == "/home/u/app/src");
  add_git_directory(disk, "/home/u/app/.git");
  CHECK(default_workspace(disk, "/home/u/app/src", "/home/u") == "/home/u/app");
  CHECK(default_workspace(disk, "/srv/x", "/home/u") == "/srv/x");
}

TEST_CASE_METHOD(FakeAccount, "a repository is writable but for what names programs", "[policy]") {
  add_git_directory(disk, "/home/u/app/.git");
  const FileRules files = resolve().files;
  CHECK(setting.git.common_directory == "/home/u/app/.git");
  CHECK(rights(files, "/home/u/app/.git/refs/heads/main") == "rwd");
  for (const std::string entry :
       {"hooks/pre-push", "config", "commondir", "worktrees/x/gitdir", "modules/a/b/config"}) {
    CAPTURE(entry);
    CHECK(rights(files, "/home/u/app/.git/" + entry) == "r--");
  }
}

TEST_CASE_METHOD(FakeAccount, "a submodule may have branches named config or hooks", "[policy]") {
  add_git_directory(disk, "/home/u/app/.git");
  add_git_directory(disk, "/home/u/app/.git/modules/lib");
  disk.add_file("/home/u/app/.gitmodules", "[submodule \"lib\"]\n\tpath = lib\n");
  disk.add_file("/home/u/app/lib/.git", "gitdir: ../.git/modules/lib\n");
  disk.add_file("/home/u/app/.git/modules/lib/config", "[core]\n\tworktree = ../../../lib\n");
  const FileRules files = resolve().files;
  CHECK(rights(files, "/home/u/app/.git/modules/lib/hooks/pre-push") == "r--");
  CHECK(rights(files, "/home/u/app/.git/modules/lib/refs/remotes/origin/config") == "rwd");
  CHECK(rights(files, "/home/u/app/.git/modules/lib/logs/refs/heads/hooks/fix") == "rwd");
}

TEST_CASE_METHOD(FakeAccount, "a work tree may write the git directory that points back at it", "[policy]") {
  add_work_tree(disk, "/home/u/app");
  const FileRules files = resolve().files;
  CHECK(rights(files, "/home/u/main/.git/objects/ab") == "rwd");
  CHECK(rights(files, "/home/u/main/.git/worktrees/app/index") == "rwd");
  CHECK(rights(files, "/home/u/main/.git/hooks/pre-commit") == "r--");
  CHECK(rights(files, "/home/u/main/source.c") == "r--");
  CHECK(rights(files, "/home/u/app/.git") == "r--");
}

TEST_CASE_METHOD(FakeAccount, "a submodule may write the git directory that is configured for it",
                 "[policy]") {
  add_git_directory(disk, "/home/u/.modules/app");
  disk.add_file("/home/u/.modules/app/config", "[core]\n\tworktree = ../../app\n");
  disk.add_file("/home/u/app/.git", "gitdir: ../.modules/app\n");
  const FileRules files = resolve().files;
  CHECK(rights(files, "/home/u/.modules/app/index") == "rwd");
  CHECK(rights(files, "/home/u/.modules/app/config") == "r--");
}

TEST_CASE_METHOD(FakeAccount, "allowGitCommonDir false leaves a work tree only its own record", "[policy]") {
  add_work_tree(disk, "/home/u/app");
  const std::string profile = GENERATE("workspace", "home", "credentials-only");
  const FileRules files =
      resolve(R"({"filesystem": {"allowGitCommonDir": false}, "extends": ")" + profile + "\"}").files;
  CHECK(rights(files, "/home/u/main/.git/objects/ab") == "r--");
  CHECK(rights(files, "/home/u/main/.git/worktrees/app/index") == "rwd");
}

TEST_CASE_METHOD(FakeAccount, "many work trees in a folder are guarded by one pattern", "[policy]") {
  add_work_trees(disk, 1);
  const std::size_t with_one = resolve().files.list().size();
  add_work_trees(disk, 100);
  const FileRules files = resolve().files;
  CHECK(files.list().size() == with_one);
  CHECK(contains(setting.git.guarded, "/home/u/app/trees/*/.git"));
  CHECK(rights(files, "/home/u/app/trees/42/.git") == "r--");
  CHECK(rights(files, "/home/u/app/trees/42/a.c") == "rwd");
  CHECK(guarded_git_file(files, "/home/u/app/trees/new/.git", Access::write) == GitFile::new_work_tree);
}

TEST_CASE_METHOD(FakeAccount, "a repository among many work trees stays writable", "[policy]") {
  add_work_trees(disk, 20);
  add_git_directory(disk, "/home/u/app/trees/whole/.git");
  const FileRules files = resolve().files;
  CHECK(rights(files, "/home/u/app/trees/whole/.git/index") == "rwd");
  CHECK(rights(files, "/home/u/app/trees/7/.git") == "r--");
}

TEST_CASE_METHOD(FakeAccount, "the hooks and files that a configuration names are guarded", "[policy]") {
  add_git_directory(disk, "/home/u/app/.git");
  disk.add_file("/home/u/app/.git/config", "[core]\nhooksPath = .githooks\n[include]\npath = ../shared.conf");
  const FileRules files = resolve().files;
  CHECK(rights(files, "/home/u/app/.githooks/pre-commit") == "r--");
  CHECK(rights(files, "/home/u/app/shared.conf") == "r--");
}

TEST_CASE_METHOD(FakeAccount, "a forged .git opens no other repository", "[policy]") {
  add_git_directory(disk, "/home/u/main/.git");
  SECTION("a file that names it") { disk.add_file("/home/u/app/.git", "gitdir: /home/u/main/.git\n"); }
  SECTION("a link to it") { disk.add_link("/home/u/app/.git", "/home/u/main/.git"); }
  SECTION("the record of another work tree") { add_work_tree(disk, "/home/u/other"); }
  SECTION("a record of its own making") {
    disk.add_file("/home/u/app/.git", "gitdir: worktrees/app\n");
    disk.add_file("/home/u/app/worktrees/app/commondir", "/home/u/main/.git\n");
    disk.add_file("/home/u/app/worktrees/app/gitdir", "/home/u/app/.git\n");
  }
  SECTION("junk") { disk.add_file("/home/u/app/.git", std::string("gitdir: /home/u/main/.git") + '\0'); }
  CHECK(rights(resolve().files, "/home/u/main/.git/objects/ab") == "r--");
  CHECK(setting.git.own_directories.empty());
}

TEST_CASE_METHOD(FakeAccount, "other repositories are guarded within three levels", "[policy]") {
  for (const std::string tree : {"a", "b/c/d", "e/f/g/h"})
    add_git_directory(disk, "/home/u/app/" + tree + "/.git");
  const FileRules files = resolve().files;
  CHECK(rights(files, "/home/u/app/a/.git/config") == "r--");
  CHECK(rights(files, "/home/u/app/b/c/d/.git/hooks/x") == "r--");
  CHECK(rights(files, "/home/u/app/e/f/g/h/.git/hooks/x") == "rwd");
}

}  // namespace sbx
