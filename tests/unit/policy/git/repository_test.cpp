#include "policy/git/repository.hpp"

#include "tests/catch.hpp"
#include "tests/unit/support/fake_account.hpp"

namespace sbx {
namespace {

void add_git_directory(FakeDisk& disk, const std::string& path) {
  disk.add_file(path + "/HEAD");
  disk.add_directory(path + "/objects");
  disk.add_directory(path + "/refs");
}

/// Makes `~/app` a work tree of `~/main`, whose record of it names `recorded`.
void add_work_tree(FakeDisk& disk, const std::string& recorded) {
  add_git_directory(disk, "/home/u/main/.git");
  disk.add_file("/home/u/app/.git", "gitdir: /home/u/main/.git/worktrees/app\n");
  disk.add_file("/home/u/main/.git/worktrees/app/commondir", "../..\n");
  disk.add_file("/home/u/main/.git/worktrees/app/gitdir", recorded + "/.git\n");
}

}  // namespace

TEST_CASE_METHOD(FakeAccount, "the default workspace is the nearest work tree below home", "[policy]") {
  add_git_directory(disk, "/home/u/.git");
  CHECK(default_workspace(disk, "/home/u/app/src", "/home/u") == "/home/u/app/src");
  add_git_directory(disk, "/home/u/app/.git");
  CHECK(default_workspace(disk, "/home/u/app/src", "/home/u") == "/home/u/app");
  CHECK(default_workspace(disk, "/srv/x", "/home/u") == "/srv/x");
}

TEST_CASE_METHOD(FakeAccount, "a work tree may write the git directory that points back at it", "[policy]") {
  add_work_tree(disk, "/home/u/app");
  const FileRules files = resolve().files;
  CHECK(rights(files, "/home/u/main/.git/objects/ab") == "rwd");
  CHECK(rights(files, "/home/u/main/.git/worktrees/app/index") == "rwd");
  CHECK(protection_of(resolve(), "/home/u/main/.git/hooks/pre-commit"));
  CHECK(rights(files, "/home/u/main/source.c") == "r--");
  CHECK(protection_of(resolve(), ".git"));
}

TEST_CASE_METHOD(FakeAccount, "a submodule may write the git directory that is configured for it",
                 "[policy]") {
  add_git_directory(disk, "/home/u/.modules/app");
  disk.add_file("/home/u/.modules/app/config", "[core]\n\tworktree = ../../app\n");
  disk.add_file("/home/u/app/.git", "gitdir: ../.modules/app\n");
  const FileRules files = resolve().files;
  CHECK(rights(files, "/home/u/.modules/app/index") == "rwd");
  CHECK(protection_of(resolve(), "/home/u/.modules/app/config"));
}

TEST_CASE_METHOD(FakeAccount, "allowGitCommonDir false leaves a work tree only its own record", "[policy]") {
  add_work_tree(disk, "/home/u/app");
  const std::string profile = GENERATE("workspace", "home", "credentials-only");
  const FileRules files =
      resolve(R"({"filesystem": {"allowGitCommonDir": false}, "extends": ")" + profile + "\"}").files;
  CHECK(rights(files, "/home/u/main/.git/objects/ab") == "r--");
  CHECK(rights(files, "/home/u/main/.git/worktrees/app/index") == "rwd");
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

}  // namespace sbx
