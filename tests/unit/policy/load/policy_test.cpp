#include "policy/load/policy.hpp"

#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"
#include "tests/unit/support/fake_account.hpp"

namespace sbx {

TEST_CASE_METHOD(FakeAccount, "the workspace profile gives each place its rights", "[policy]") {
  const Policy policy = resolve();
  const auto check = [&](const char* expected, std::initializer_list<const char*> paths) {
    for (const char* path : paths) {
      CAPTURE(path);
      CHECK(rights_under(policy, path) == expected);
    }
  };
  check("rwd", {"/home/u/app/src/a.c", "/home/u/app/node_modules/x/.vscode", "/home/u/app/.git/objects/ab",
                "/home/u/.cache/new", "/home/u/.cargo/registry/x", "/tmp/x", "/tmp/sbx-1-mine/x",
                "/dev/shm/x", "/dev/null"});
  check("r--",
        {"/etc/passwd", "/home/u/notes", "/home/u/.bashrc", "/home/u/.ssh/config", "/home/u/.ssh/id.pub",
         "/home/u/app/.envrc", "/home/u/app/.sbx/policy.json", "/home/u/app/.git/hooks/pre-commit",
         "/home/u/app/.git/config", "/home/u/app/build/sbxd", "/tmp/sbx-1-other/x"});
  check("---",
        {"/home/u/.ssh/id", "/home/u/.aws/credentials", "/home/u/.cargo/credentials.toml", "/home/u/.npmrc",
         "/home/u/.config/sbx/policy.json", "/dev/sda", "/dev/pts/0", "/dev/snd/timer"});
}

TEST_CASE_METHOD(FakeAccount, "no writable root of the profile holds an unreadable path", "[policy]") {
  // One that did would send every read down the gate's slow path.
  const Policy policy = resolve();
  auto [roots, caches] = policy.writable_roots();
  REQUIRE_FALSE(caches.empty());
  roots.insert(roots.end(), caches.begin(), caches.end());
  for (const std::string& root : roots) {
    CAPTURE(root);
    // Some tools keep a login in ~/.cache, which the ruleset then lists entry by entry.
    CHECK(policy.files.at(root).may_hold(Effect::deny, Access::read) == (root == "/home/u/.cache"));
  }
}

TEST_CASE_METHOD(FakeAccount, "a writable home opens neither guards nor the files of sbx", "[policy]") {
  const FileRules files = with(R"("allowWrite": ["~", "~/**/*", "~/.config/sbx/policy.json"])").files;
  CHECK(rights(files, "/home/u/notes") == "rwd");
  CHECK(rights(files, "/home/u/.bashrc") == "r--");
  CHECK(rights(files, "/home/u/.ssh/id") == "---");
  CHECK(rights(files, "/home/u/.config/sbx/policy.json") == "---");
}

TEST_CASE_METHOD(FakeAccount, "a deny of the user cancels caches but not the essentials", "[policy]") {
  const Policy policy = with(R"("denyWrite": ["~/.cargo", "/tmp", "/dev"])");
  CHECK(rights(policy.files, "/home/u/.cargo/registry/x") == "r--");
  CHECK(rights(policy.files, "/tmp/x") == "r--");
  CHECK(rights(policy.files, "/tmp/sbx-1-mine/x") == "rwd");
  CHECK(rights(policy.files, "/dev/null") == "rwd");
  CHECK(policy.writable_roots().main ==
        std::vector<std::string>{"/home/u/app", "/tmp/sbx-1-mine", "/var/tmp"});
}

TEST_CASE_METHOD(FakeAccount, "lists add up and the last layer settles a switch", "[policy]") {
  const Policy policy = resolve(
      R"({"filesystem": {"allowWrite": ["/a"], "sharedTemp": true}, "env": {"deny": ["A"], "set": {"X": "1"}}})",
      R"({"filesystem": {"allowWrite": ["/b"], "sharedTemp": false}, "env": {"deny": ["B"], "set": {"X": "2"}}})");
  CHECK(policy.writable_roots().main ==
        std::vector<std::string>{"/home/u/app", "/a", "/b", "/tmp/sbx-1-mine"});
  CHECK(policy.environment.deny == std::vector<std::string>{"A", "B"});
  CHECK(policy.environment.set.at("X") == "2");
}

TEST_CASE_METHOD(FakeAccount, "built-in denials hold under every home and allows under the first",
                 "[policy]") {
  setting.homes.emplace_back("/srv/account");
  const FileRules files = resolve().files;
  CHECK(rights(files, "/srv/account/.ssh/id") == "---");
  CHECK(rights(files, "/srv/account/.cache") == "r--");
}

TEST_CASE_METHOD(FakeAccount, "a workspace that holds the home directory is refused", "[policy]") {
  setting.workspace = GENERATE("/", "/home", "/home/u");
  CHECK(policy_error_of([&] { resolve(); }) == Holding{"holds your home directory"});
}

TEST_CASE_METHOD(FakeAccount, "an unknown profile is an error that lists the known ones", "[policy]") {
  const std::string error = policy_error_of([&] { resolve(R"({"extends": "lists/caches"})"); });
  CHECK(error == Holding{R"(user.json: extends: no profile "lists/caches")"});
  CHECK(error == Holding{"workspace"});
}

TEST_CASE_METHOD(FakeAccount, "a denied path is guarded at each link and at its target", "[policy]") {
  disk.add_link("/home/u/app/secret", "hop/key");
  disk.add_link("/home/u/app/hop", "store");
  disk.add_file("/home/u/app/store/key");
  const FileRules files = with(R"("denyRead": ["secret"])").files;
  CHECK(rights(files, "/home/u/app/store/key") == "---");
  CHECK_FALSE(files.decide("/home/u/app/secret", Access::remove).allowed);
  CHECK_FALSE(files.decide("/home/u/app/hop", Access::remove).allowed);
  CHECK(rights(files, "/home/u/app/store/other") == "rwd");
}

TEST_CASE_METHOD(FakeAccount, "a dangling link is guarded where it would land", "[policy]") {
  disk.add_link("/home/u/.bashrc", "app/dotfiles/bashrc");
  const FileRules files = resolve().files;
  CHECK(rights(files, "/home/u/app/dotfiles/bashrc") == "r--");
  CHECK(rights(files, "/home/u/app/dotfiles/other") == "rwd");
}

TEST_CASE_METHOD(FakeAccount, "an allow rule follows a link that commands cannot change", "[policy]") {
  disk.add_link("/home/u/data", "/mnt/data");
  const Policy policy = with(R"("allowWrite": ["~/data"])");
  CHECK(rights(policy.files, "/mnt/data/x") == "rwd");
  CHECK(policy.warnings.empty());
}

TEST_CASE_METHOD(FakeAccount, "an allow rule through a writable link is left out with a warning",
                 "[policy]") {
  disk.add_link("/home/u/app/out", "/home/u/.ssh");
  const Policy policy = with(R"("allowWrite": ["out"])");
  CHECK(rights(policy.files, "/home/u/.ssh/id") == "---");
  REQUIRE(policy.warnings.size() == 1);
  CHECK(policy.warnings[0] ==
        Holding{"user.json:1: allowWrite is left out, because it leads through /home/u/app/out"});
}

TEST_CASE_METHOD(FakeAccount, "a link is writable also by way of another linked rule", "[policy]") {
  disk.add_link("/home/u/data", "/mnt/data");
  disk.add_link("/mnt/data/out", "/etc");
  CHECK(rights(with(R"("allowWrite": ["/mnt/data/out", "~/data"])").files, "/etc/passwd") == "r--");
}

TEST_CASE_METHOD(FakeAccount, "paths take variables and start at the workspace", "[policy]") {
  setting.environment = {{"OUT", "/mnt/out"}, {"NAME", "x"}};
  const Policy policy = with(R"("allowWrite": ["$OUT/a", "/mnt/${NAME}y", "../sibling", "/mnt/\\$NAME"])");
  for (const char* path : {"/mnt/out/a", "/mnt/xy", "/home/u/sibling", "/mnt/$NAME"}) {
    CAPTURE(path);
    CHECK(rights(policy.files, path) == "rwd");
  }
  CHECK(policy.inputs.at("OUT") == "/mnt/out");
}

TEST_CASE_METHOD(FakeAccount, "wildcards in a variable or in the workspace mean themselves", "[policy]") {
  setting.environment = {{"OUT", "/mnt/*"}};
  setting.workspace = "/home/u/[ab]";
  const FileRules files = with(R"("allowWrite": ["$OUT"])").files;
  CHECK(rights(files, "/mnt/*") == "rwd");
  CHECK(rights(files, "/mnt/x") == "r--");
  CHECK(rights(files, "/home/u/[ab]/x") == "rwd");
  CHECK(rights(files, "/home/u/a/x") == "r--");
}

TEST_CASE_METHOD(FakeAccount, "an unset variable fails a deny rule and voids an allow rule", "[policy]") {
  if (GENERATE(false, true)) setting.environment = {{"NONE", ""}};
  CHECK(policy_error_of([&] { with(R"("denyRead": ["$NONE/etc"])"); }) ==
        Holding{R"(user.json:1: filesystem.denyRead: $NONE in "$NONE/etc" is not set)"});
  const Policy policy = with(R"("allowWrite": ["$NONE/etc"])");
  CHECK(rights(policy.files, "/etc") == "r--");
  CHECK(policy.warnings.size() == 1);
}

TEST_CASE_METHOD(FakeAccount, "a login is guarded where a variable has moved it", "[policy]") {
  setting.environment = {{"CODEX_HOME", "/home/u/app/agent"}};
  const FileRules files = resolve().files;
  CHECK(rights(files, "/home/u/app/agent/auth.json") == "---");
  CHECK(rights(files, "/home/u/app/agent/config.toml") == "r--");
}

TEST_CASE_METHOD(FakeAccount, "the keys of pi's custom providers are guarded", "[policy]") {
  setting.environment = {{"PI_CODING_AGENT_DIR", "/mnt/pi"}};
  const FileRules files = resolve().files;
  const std::string folder = GENERATE("/home/u/.pi/agent", "/mnt/pi");
  CHECK(rights(files, folder + "/models.json") == "---");
  CHECK(rights(files, folder + "/settings.json") == "r--");
}

TEST_CASE_METHOD(FakeAccount, "Node's caches of code in shared temporary directories are guarded",
                 "[policy]") {
  setting.environment = {{"TMPDIR", "/var/tmp/mine/"}};
  const FileRules files = resolve().files;
  const std::string folder = GENERATE("/tmp", "/var/tmp/mine");
  CHECK(rights(files, folder + "/jiti/a.mjs") == "r--");
  CHECK(rights(files, folder + "/node-compile-cache/v22/a") == "r--");
  CHECK(rights(files, folder + "/other/jiti/a.mjs") == "rwd");
}

TEST_CASE_METHOD(FakeAccount, "dot-dot after a wildcard is an error", "[policy]") {
  CHECK(policy_error_of([&] { with(R"("denyRead": ["*/../x"])"); }) ==
        Holding{"user.json:1: `..` cannot follow a wildcard"});
}

}  // namespace sbx
