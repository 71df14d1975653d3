// What git may change among its guarded files.

#include "policy/git/git_config.hpp"
#include "policy/git/git_exceptions.hpp"
#include "policy/text.hpp"
#include "tests/catch.hpp"
#include "tests/unit/failure.hpp"
#include "tests/unit/fake_account.hpp"

namespace sbx {
namespace {

/// As `git config --list` prints them, with `|` between.
std::string settings_in(std::string_view text) {
  const auto settings = parse_git_config(text);
  if (!settings) return "rejected";
  std::vector<std::string> lines;
  for (const GitSetting& setting : *settings) {
    lines.push_back(setting.section + (setting.subsection ? "." + *setting.subsection : "") + "." +
                    setting.key + (setting.value ? "=" + *setting.value : ""));
  }
  return join(lines, "|");
}

std::string harm_of(std::string_view before, std::string_view after) {
  return harm_in_git_change(before, after, [](const std::string& tree) { return tree == "../../../lib"; })
      .value_or("none");
}

GitFile sort_in(const Policy& policy, const std::string& entry) {
  return guarded_git_file(policy.files, "/home/u/app/" + entry, Access::write);
}

}  // namespace

TEST_CASE("git's configuration is read as git reads it", "[git]") {
  CHECK(settings_in("").empty());
  CHECK(settings_in("[Core]\n\tBare = False\n\tfilemode") == "core.bare=False|core.filemode");
  CHECK(settings_in(R"([remote "A \"b\\"] url = x)") == R"(remote.A "b\.url=x)");
  CHECK(settings_in("[a.B]k=\n") == "a.b.k=");
  CHECK(settings_in("# x\n; y\n[a] # z\nk = v w ; more\nl = \" #; \" # more") == "a.k=v w|a.l= #; ");
  CHECK(settings_in("[a]\nk = 1\\n\\t\\\"\\\\") == "a.k=1\n\t\"\\");
  CHECK(settings_in("\xef\xbb\xbf[a]\r\nk = v\r\n") == "a.k=v");
}

TEST_CASE("a backslash continues a value of git's but not a comment", "[git]") {
  CHECK(settings_in("[a]\nk = v\\\n[b]\nl = w") == "a.k=v[b]|a.l=w");
  CHECK(settings_in("[a]\nk = v # \\\n[b]\nl = w") == "a.k=v|b.l=w");
}

TEST_CASE("a configuration that git rejects or could read otherwise is rejected", "[git]") {
  for (const char* text : {"k = v", "[]", "[a", "[a b]", "[a \"b\nc\"]", "[a \"b\" ]", "[a]\n1k = v",
                           "[a]\nk v", "[a]\nk = \"v", "[a]\nk = \\q", "[a]\nk = v\r[b]", "[a]\n\vk = v"}) {
    CAPTURE(text);
    CHECK(settings_in(text) == "rejected");
  }
  CHECK(settings_in(std::string("[a]\nk = v") + '\0') == "rejected");
  CHECK(settings_in(std::string(max_git_config_bytes, '\n')) != "rejected");
  CHECK(settings_in(std::string(max_git_config_bytes + 1, '\n')) == "rejected");
}

TEST_CASE("what git writes for everyday work is harmless", "[git]") {
  const std::string own = "[core]\npager = less\n";
  for (const char* added :
       {"[core]\nrepositoryformatversion = 0\nfilemode = true\nbare = false\nlogallrefupdates = true",
        "[branch \"a/b\"]\nremote = origin\nmerge = refs/heads/a/b",
        "[user]\nname = U\nemail = u@example.com",
        "[remote \"origin\"]\nurl = https://example.com/a.git\nfetch = +refs/heads/*:refs/remotes/origin/*",
        "[submodule \"lib\"]\nurl = git@example.com:lib.git\nactive = true", "worktree = ../../../lib"}) {
    CAPTURE(added);
    CHECK(harm_of(own, own + added) == "none");
    CHECK(harm_of(own + added, own) == "none");
  }
}

TEST_CASE("a key that is not known to be harmless is named", "[git]") {
  const auto check = [](const char* text, const std::string& key) {
    CHECK(harm_of("", text) == key + " is not among the harmless keys");
    CHECK(harm_of(text, "") == key + " is not among the harmless keys");
  };
  check("[CORE]\nHooksPath = x", "core.hookspath");
  check("[core] fsmonitor = x", "core.fsmonitor");
  check("[core]\nworktree = /srv", "core.worktree");
  check("[include]\npath = x", "include.path");
  check("[alias]\nst = !x", "alias.st");
  check("[submodule \"a\"]\nupdate = !x", "submodule.*.update");
  check("[user \"a\"]\nname = x", "user.*.name");
  check("[remote.a]\nurl = x", "remote.a.url");
  for (const std::string address : {"ext::x", "helper://x", "-x", "ssh://-x/y", "a\\nb"})
    CHECK(harm_of("", "[remote \"a\"]\nurl = " + address) == Holding{"remote.*.url"});
}

TEST_CASE("the user's own keys keep their values and their order", "[git]") {
  const std::string own = "[core]\npager = a\npager = b\n";
  CHECK(harm_of(own, "# tidied\n[Core]\n\tpager = \"a\"\n[core]\n\tpager=b") == "none");
  CHECK(harm_of(own, "[core]\npager = b\npager = a\n") == Holding{"core.pager"});
  CHECK(harm_of(own, "[core]\npager = a\npager = c\n") == Holding{"core.pager"});
  CHECK(harm_of(own, "[core") == "the configuration cannot be read");
  CHECK(harm_of("[core", own) == "the configuration cannot be read");
}

TEST_CASE_METHOD(FakeAccount, "git's guarded files are told apart", "[git]") {
  const Policy policy = resolve();
  CHECK(sort_in(policy, ".git/config") == GitFile::configuration);
  CHECK(sort_in(policy, ".git/modules/a/b/config") == GitFile::configuration);
  CHECK(sort_in(policy, ".git/hooks") == GitFile::hooks_folder);
  CHECK(sort_in(policy, ".git/hooks/pre-push.sample") == GitFile::sample_hook);
  CHECK(sort_in(policy, ".git/worktrees/a/commondir") == GitFile::common_pointer);
  CHECK(sort_in(policy, ".git/worktrees/a/gitdir") == GitFile::back_pointer);
  for (const char* entry :
       {".git/index", ".git/hooks/pre-push", ".git/hooks/config", ".git/hooks/hooks",
        ".git/hooks/hooks/a.sample", ".git/config/config", ".git/config.sbx", ".git/config.worktree",
        ".git/commondir", ".git/modules/a/commondir", ".git/modules/a/hooks/config",
        ".git/worktrees/a/config", ".git/worktrees/a/hooks", ".vscode/config"}) {
    CAPTURE(entry);
    CHECK(sort_in(policy, entry) == GitFile::other);
  }
}

TEST_CASE_METHOD(FakeAccount, "git gets no exception from any other rule", "[git]") {
  const char* user = GENERATE(R"({"extends": "read-only"})", R"({"filesystem": {"denyWrite": [".git"]}})",
                              R"({"filesystem": {"denyWrite": [".git/config", "**/*.sample"]}})");
  const Policy policy = resolve(user);
  CHECK(sort_in(policy, ".git/config") == GitFile::other);
  CHECK(sort_in(policy, ".git/hooks/a.sample") == GitFile::other);
}

}  // namespace sbx
