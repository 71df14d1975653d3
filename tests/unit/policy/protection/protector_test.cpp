// What is protected by its name or its place, and which changes to it are harmless.

#include "policy/catalogue/catalogue.hpp"
#include "policy/wildcard.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"
#include "tests/unit/support/fake_account.hpp"

namespace sbx {
namespace {

struct Project : FakeAccount {
  void add_git_directory(const std::string& path, const std::string& config = "") {
    for (const char* name : {"/HEAD", "/objects/x", "/refs/x"})
      disk.add_file(absolute_path(setting.workspace, path) + name);
    disk.add_file(absolute_path(setting.workspace, path) + "/config", config);
  }

  void expect(bool is_protected, const std::vector<std::string>& paths, std::string_view user = "{}") {
    const Policy policy = resolve(user);
    for (const std::string& path : paths) {
      CAPTURE(path);
      CHECK(protection_of(policy, path).has_value() == is_protected);
    }
  }
};

std::string sample_of(std::string pattern) {
  std::erase(pattern, '*');
  return pattern;
}

TEST_CASE_METHOD(Project, "each path of the catalogue has its effect", "[catalogue][promise-7]") {
  const Policy policy = resolve(R"({"extends": "home"})");
  const auto is_refused = [&](const std::string& path, Access access) {
    return !policy.files.decide("/home/u" + sample_of(path.substr(1)), access).allowed;
  };
  for (const auto& [paths, access] :
       {std::pair{&catalogue().runs, Access::write}, {&catalogue().secrets, Access::read}}) {
    for (const std::string& path : *paths) {
      CAPTURE(path);
      if (path.starts_with('~') && path.find("/*/") == std::string::npos) CHECK(is_refused(path, access));
    }
  }
  for (const std::string& name : catalogue().project) {
    CAPTURE(name);
    CHECK(protection_of(policy, "a/b/c/d/" + sample_of(name)));
    CHECK(protection_of(policy, "/home/u/other/" + sample_of(name)));
    CHECK_FALSE(protection_of(policy, "node_modules/a/" + sample_of(name)));
  }
  for (const HarmlessRule& rule : catalogue().harmless) {
    CAPTURE(rule.files.front());
    if (rule.program.empty()) CHECK(harm_of(policy, sample_of(rule.files.front()), "", "\n") == "none");
  }
}

TEST_CASE("a mistake in a tool's file is named", "[catalogue]") {
  const auto failure = [](const char* text) {
    return policy_error_of([&] { Catalogue().add(text, "tool"); });
  };
  CHECK(failure(R"({"run": []})") == Holding{"tool:1: run: unknown key"});
  CHECK(failure(R"({"runs": [".x"]})") == Holding{"must start with"});
  CHECK(failure(R"({"caches": [{"path": "~/x", "sharing": "add-only"}]})") == Holding{"names its entries"});
}

TEST_CASE_METHOD(Project, "a project's files are protected unless a rule names them", "[promise-7]") {
  expect(true, {".CLAUDE/settings.json", "a/.github/hooks/x.json", ".claude/node_modules/x",
                "a/b.code-workspace", ".claude/worktrees/fix/.claude/settings.json"});
  expect(false, {"a/.github/workflows/ci.yml", "CLAUDE.md", ".claude/worktrees/fix/main.c"});
  expect(false, {"a/.claude/settings.json"}, R"({"filesystem": {"allowWrite": ["a/.claude"]}})");
  expect(true, {"a/.claude/settings.json"}, R"({"filesystem": {"allowWrite": ["a", "a/.c*"]}})");
}

TEST_CASE_METHOD(Project, "a workspace may lie inside a protected or a dependency folder", "[promise-7]") {
  setting.workspace = GENERATE("/home/u/app/.claude/x", "/home/u/vendor/app", "/tmp/app");
  disk.add_directory(setting.workspace);
  provenance.made = {setting.workspace};
  expect(false, {"main.c"});
  expect(true, {".envrc", ".git/config"});
}

TEST_CASE_METHOD(Project, "a git directory is known by its layout, at any depth", "[promise-7]") {
  add_git_directory("a/b/c/d/bare");
  add_git_directory("node_modules/x/.git");
  add_git_directory(".git/modules/lib");
  expect(true, {"a/b/c/d/bare/config", "a/b/c/d/bare/hooks/post-update",
                "a/b/c/d/bare/worktrees/x/config.worktree", "node_modules/x/.git/config", "new/.git",
                "new/commondir", ".git/modules/lib/config", ".git/remotes/origin"});
  expect(false, {"a/config", "a/hooks/use.js", ".git/hooks/pre-push.sample", ".git/index",
                 ".git/modules/lib/refs/heads/config", ".git/modules/lib/logs/refs/heads/hooks/fix"});
}

TEST_CASE_METHOD(Project, "what git's configuration names is protected", "[promise-7]") {
  add_git_directory("a/b/c/d/.git",
                    "[core]\nhooksPath = :(optional)tools\n[includeIf \"onbranch:x\"]\npath = ../one\n");
  disk.add_file("/home/u/app/a/b/c/d/one", "[include]\npath = sub/two\npath = one\n");
  disk.add_file("/home/u/app/a/b/c/d/sub/two", "[filter \"x\"]\nclean = sh ./clean.sh %f\n");
  disk.add_file("/home/u/app/a/b/c/d/.git/config.worktree", "[core]\nfsmonitor = bin/watch\n");
  disk.add_file("/home/u/.gitconfig", "[include]\npath = ~/app/mine\n[diff \"x\"]\ntextconv = ./show\n");
  expect(true, {"a/b/c/d/tools/pre-commit", "a/b/c/d/one", "a/b/c/d/sub/two", "a/b/c/d/clean.sh",
                "a/b/c/d/bin/watch", "mine", "a/b/c/d/show"});
  expect(false, {"a/b/c/d/sub/other", "a/b/c/d/sh", "tools/pre-commit"});
}

TEST_CASE_METHOD(Project, "a configuration too large to read protects its whole tree", "[promise-7]") {
  add_git_directory("big/.git", std::string(std::size_t{2} << 20U, '\n'));
  expect(true, {"big/main.c"});
  expect(false, {"main.c"});
}

TEST_CASE_METHOD(Project, "what a protected link leads to is protected", "[promise-7]") {
  disk.add_link("/home/u/app/.envrc", "env/dev.sh");
  disk.add_link("/home/u/app/sub/.claude/settings.json", "../../conf.json");
  add_git_directory("lib/.git", "[include]\npath = ../../shared.conf");
  expect(true, {"env/dev.sh", "conf.json", "shared.conf"});
}

TEST_CASE_METHOD(Project, "the rules do not grow with the number of repositories", "[promise-7]") {
  const std::size_t without = resolve().files.list().size();
  for (int number = 0; number < 100; ++number)
    add_git_directory("r" + std::to_string(number) + "/.git", "[core]\nhooksPath = h");
  CHECK(resolve().files.list().size() == without);
}

TEST_CASE_METHOD(Project, "in temporary directories, only what commands made is free", "[promise-7]") {
  add_git_directory("/tmp/theirs/.git");
  add_git_directory("/tmp/users/.git");
  provenance.made = {"/tmp/theirs", "/tmp/theirs/.git"};
  expect(false, {"/tmp/theirs/.git/config", "/tmp/theirs/.envrc", "/tmp/sbx-1-mine/x/.git/config"});
  expect(true, {"/tmp/users/.git/config", "/tmp/users/.envrc", "/tmp/.envrc"});
  provenance.linked = "/tmp/theirs";
  expect(true, {"/tmp/theirs/.git/config", "/tmp/theirs/.envrc"});
}

TEST_CASE_METHOD(Project, "an add-only cache keeps the entries that were there", "[promise-7]") {
  const std::string sources = "/home/u/.cargo/registry/src/index/";
  for (const char* crate : {"old", "added"}) disk.add_file(sources + crate + "/lib.rs");
  disk.add_file("/home/u/.cache/tool/x");
  provenance.made = {sources + "added"};
  expect(true, {sources + "old/lib.rs", sources + "old/build.rs", "/home/u/.cache/tool/y"});
  expect(false, {sources + "added/lib.rs", sources + "new/.vscode/x", "/home/u/.cargo/registry/index/x",
                 "/home/u/.cache/new"});
  expect(false, {"/home/u/.cache/tool/y"}, R"({"filesystem": {"allowWrite": ["~/.cache/tool"]}})");
}

TEST_CASE_METHOD(Project, "an editor's settings may change but for the keys that run something",
                 "[promise-7]") {
  const Policy policy = resolve();
  const auto harm = [&](const char* before, const char* after) {
    return harm_of(policy, ".vscode/settings.json", before, after);
  };
  CHECK(harm(R"({"git.path": "/a"})",
             "// mine\r\n{\"editor.tabSize\": 2, \"[go]\": {\"editor.x\": 1}, \"git.path\": \"/a\",}") ==
        "none");
  CHECK(harm(R"({"git.path": "/a"})", R"({"git.path": "/b"})") == Holding{"git.path"});
  CHECK(harm(R"({"git.path": ["/a"]})", "{}") == Holding{"git.path"});
  CHECK(harm("", R"({"[go]": {"go.x": 1}})") == Holding{"go.x"});
  CHECK(harm("", "{ // \r\"git.path\": \"/b\"\n}") == "it cannot be parsed");
  CHECK(harm_of(policy, ".vscode/tasks.json", "", R"({"tasks": [{"command": "make"}]})") == "none");
  CHECK(harm_of(policy, ".vscode/tasks.json", "",
                R"({"tasks": [{"runOptions": {"run\u004fn": "folderOpen"}}]})") != "none");
  CHECK(harm_of(policy, ".tool-versions", "", "nodejs 22.1.0\n") == "none");
  CHECK(harm_of(policy, ".tool-versions", "", "nodejs path:./evil\n") != "none");
}

}  // namespace
}  // namespace sbx
