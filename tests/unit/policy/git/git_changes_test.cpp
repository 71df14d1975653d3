// What git may change among its guarded files.

#include "policy/git/git_config.hpp"
#include "policy/git/git_refs.hpp"
#include "policy/text.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"
#include "tests/unit/support/fake_account.hpp"
#include "tests/unit/support/project_file.hpp"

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
  static FakeAccount account;
  for (const char* name : {"HEAD", "objects", "refs"})
    account.disk.add_file(std::string("/home/u/app/.git/modules/lib/") + name);
  static const Policy policy = account.resolve(R"({"network": {"allowedDomains": ["example.com:443"]}})");
  return account.harm_of(policy, ".git/modules/lib/config", before, after);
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

TEST_CASE("a remote leads only to a known host, or where commands write no hooks", "[git][promise-7]") {
  const auto harm = [](const std::string& url) {
    const std::string before = "[remote \"old\"]\nurl = ssh://git@known.test/a\n";
    return harm_of(before, before + "[remote \"a\"]\nurl = \"" + url + "\"");
  };
  for (const char* url : {"https://example.com/a", "git@example.com:a", "https://u:p%40@known.test/b",
                          "../other.git", "/srv/a.git", "file:///srv/a.git", "http://127.0.0.1:8000/a"}) {
    CAPTURE(url);
    CHECK(harm(url) == "none");
  }
  for (const char* url :
       {"https://other.test/a", "other.test:a", "https://other.test#@example.com/", "localhost:a",
        "ssh://other.test%2f@example.com/", "ssh://example.com/@[other.test]/a", "/tmp/a.git",
        "file:///%74mp/a", "../../../../../../../tmp/a", "/proc/self/cwd/a", "~other/a"}) {
    CAPTURE(url);
    CHECK(harm(url) != "none");
  }
}

TEST_CASE("ids are read from loose refs, packed refs and reftables", "[git]") {
  using Ids = std::vector<std::string>;
  const std::string one(40, 'a');
  const std::string two(64, 'b');
  CHECK(ids_in_ref_file(one + "\n") == Ids{one});
  CHECK(ids_in_ref_file("ref: refs/heads/main\n").empty());
  CHECK(ids_in_ref_file("# pack-refs with: peeled\n" + two + " refs/tags/v1\n^" + one + "\n") == Ids{two});
  // Git wrote it, for a repository with one commit.
  CHECK(ids_in_ref_file(project_file("fixtures/fuzz/repositories/reftable")) ==
        Ids{"781150aedb511043a26dd8bc50fd52ee3d7d1011"});
}

TEST_CASE("a to-do list loses only the commands that are new", "[git][promise-7]") {
  CHECK(without_new_commands(git_sequence_files[0], "pick a\nexec mine\n x evil\nexec\tevil\nedit b\n",
                             "exec mine\n") == "pick a\nexec mine\nedit b\n");
  CHECK(without_new_commands(git_sequence_files[1], "ort\n", "") == "ort\n");
  CHECK(without_new_commands(git_sequence_files[1], "x/../evil\n", "").empty());
}

}  // namespace sbx
