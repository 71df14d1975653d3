#include "policy/load/profiles.hpp"

#include "policy/load/narrowing.hpp"
#include "policy/load/policy_advice.hpp"
#include "policy/load/toolchains.hpp"
#include "policy/text.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"
#include "tests/unit/support/fake_account.hpp"

namespace sbx {
namespace {

using Texts = std::vector<std::string>;

void check_rights(const Policy& policy, const char* expected, std::initializer_list<const char*> paths) {
  for (const char* path : paths) {
    CAPTURE(path);
    CHECK(FakeAccount().rights_under(policy, path) == expected);
  }
}

Narrowing untrusted(std::string_view text) {
  return narrowing_part(parse_document(text, "project.json", Layer::project));
}

struct Profiles : FakeAccount {
  Profiles() { setting.profile_folders = {"/home/u/.config/sbx/profiles"}; }

  void add_profile(const std::string& name, const std::string& text) {
    disk.add_file(setting.profile_folders.front() + "/" + name + ".json", text);
  }
  std::string error_of(const std::string& name) {
    return policy_error_of([&] { find_profile(name, setting.profile_folders, disk); });
  }
  Policy under(const std::string& profile) { return resolve(R"({"extends": ")" + profile + R"("})"); }
  Policy with_untrusted(std::string_view user, std::string_view project) {
    return resolve_policy(std::nullopt,
                          {parse_document(user, "user.json", Layer::user), untrusted(project).document},
                          setting, disk);
  }
  Texts toolchains_on(const std::string& path) {
    return find_toolchains(disk, path, under("strict").files, "/home/u");
  }
  std::string advice_on(const std::string& members) { return join(advise_on(with(members), disk), "\n"); }
};

}  // namespace

TEST_CASE_METHOD(Profiles, "every profile keeps the guards and the essentials", "[profiles]") {
  REQUIRE(profile_names().size() == 11);
  for (const std::string& name : profile_names()) {
    CAPTURE(name);
    const Policy policy = under(name);
    check_rights(policy, "---", {"/home/u/.ssh/id", "/home/u/.config/sbx/policy.json", "/dev/sda"});
    check_rights(policy, "r--",
                 {"/home/u/.bashrc", "/home/u/app/.git/hooks/x", "/home/u/app/.sbx/policy.json"});
    check_rights(policy, "rwd", {"/tmp/sbx-1-mine/x", "/dev/null"});
  }
}

TEST_CASE_METHOD(Profiles, "the profile home deletes only in dot entries and work trees", "[profiles]") {
  const Policy policy = under("home");
  check_rights(policy, "rw-", {"/home/u/notes/a", "/home/u/other/.git/index", "/home/u/other/.worktrees"});
  check_rights(
      policy, "rwd",
      {"/home/u/app/a", "/home/u/.local/state/a", "/home/u/b/.worktrees/a", "/home/u/b-worktrees/a/c"});
  check_rights(policy, "r--", {"/srv/a", "/home/u/.local/bin/a"});
}

TEST_CASE_METHOD(Profiles, "the profile credentials-only writes elsewhere and opens the network",
                 "[profiles]") {
  const Policy policy = under("credentials-only");
  check_rights(policy, "rwd", {"/srv/a", "/home/u/notes/a"});
  CHECK(policy.network.mode == NetworkMode::open);
}

TEST_CASE_METHOD(Profiles, "the profile strict reaches only its own private home", "[profiles]") {
  setting.broker_secrets.emplace_back("/home/u/.local/share/sbx");
  setting.private_home = "/home/u/.local/share/sbx/homes/mine";
  const Policy policy = under("strict");
  CHECK(policy.private_home == setting.private_home);
  check_rights(policy, "rwd", {"/home/u/app/a", "/home/u/.local/share/sbx/homes/mine/a"});
  check_rights(policy, "r--", {"/usr/bin/git", "/home/u/.gitconfig"});
  check_rights(policy, "---",
               {"/home/u/notes", "/home/u/.cache/a", "/tmp/a", "/home/u/.local/share/sbx/homes/other/a"});
  check_rights(under("workspace"), "---", {"/home/u/.local/share/sbx/homes/mine/a"});
}

TEST_CASE_METHOD(Profiles, "the profile strict hides a home inside a system root", "[profiles]") {
  setting.homes = {"/opt/u"};
  setting.workspace = "/opt/u/app";
  const Policy policy = under("strict");
  check_rights(policy, "---", {"/opt/u/notes"});
  check_rights(policy, "r--", {"/opt/tool", "/opt/u/.gitconfig"});
  check_rights(policy, "rwd", {"/opt/u/app/a"});
}

TEST_CASE_METHOD(Profiles, "allowDevices opens the devices that it names", "[profiles]") {
  const Policy policy = with(R"("allowDevices": ["/dev/nvidia*", "/dev/dri"], "allowWrite": ["/dev/sd*"])");
  check_rights(policy, "rwd", {"/dev/nvidia0", "/dev/dri/renderD128"});
  check_rights(policy, "---", {"/dev/sda", "/dev/pts/0"});
  for (const std::string path : {"/home/u", "/dev/../etc"})
    CHECK(policy_error_of([&] { with(R"("allowDevices": [")" + path + R"("])"); }) == Holding{"below /dev"});
}

TEST_CASE_METHOD(Profiles, "own profiles lie between the built-in one and the user's policy", "[profiles]") {
  add_profile("base", R"({"extends": "read-only", "filesystem": {"allowWrite": ["/a", "/b/c"]}})");
  add_profile("mine", R"({"extends": "base", "filesystem": {"allowWrite": ["/d"]}})");
  add_profile("plain", "{}");
  add_profile("strict", R"({"extends": "home"})");
  const Policy policy = resolve(R"({"extends": "mine", "filesystem": {"denyWrite": ["/b"]}})");
  CHECK(policy.profile == "mine");
  CHECK(policy.profile_files ==
        Texts{"/home/u/.config/sbx/profiles/base.json", "/home/u/.config/sbx/profiles/mine.json"});
  check_rights(policy, "rwd", {"/a", "/d"});
  check_rights(policy, "r--", {"/b/c", "/home/u/app/a"});
  CHECK(find_profile("plain", setting.profile_folders, disk).built_in == "workspace");
  CHECK(find_profile("strict", setting.profile_folders, disk).own.empty());
}

TEST_CASE_METHOD(Profiles, "a cycle or a gap among profiles is an error with its place", "[profiles]") {
  add_profile("a", R"({"extends": "b"})");
  add_profile("b", R"({"extends": "a"})");
  add_profile("self", R"({"extends": "self"})");
  add_profile("gap", R"({"extends": "none"})");
  CHECK(error_of("a") == Holding{"b.json: extends: a cycle: a -> b -> a"});
  CHECK(error_of("self") == Holding{"a cycle: self -> self"});
  CHECK(error_of("gap") == Holding{R"(gap.json: extends: no profile "none")"});
  CHECK(error_of("../profiles/a") == Holding{"no profile"});
  for (int step = 0; step < 17; ++step)
    add_profile(std::to_string(step),
                step == 16 ? "{}" : R"({"extends": ")" + std::to_string(step + 1) + "\"}");
  CHECK(error_of("0") == Holding{"more than 16 profiles"});
  CHECK(error_of("1") == "no error");
}

TEST_CASE_METHOD(Profiles, "a folder on PATH brings its installation and no shared folder", "[profiles]") {
  for (const std::string folder :
       {"node/bin", "node/lib", "tools/bin", ".local/bin", ".local/lib", "bin", "lib"})
    disk.add_directory("/home/u/" + folder);
  disk.add_directory("/usr/bin");
  CHECK(toolchains_on("/home/u/node/bin:/home/u/tools/bin") == Texts{"/home/u/node", "/home/u/tools/bin"});
  CHECK(toolchains_on("/home/u/.local/bin:/home/u/bin") == Texts{"/home/u/.local/bin", "/home/u/bin"});
  CHECK(toolchains_on("/usr/bin:/home/u:/:/home/u/.local:/home/u/none::.:bin").empty());
}

TEST_CASE_METHOD(Profiles, "a program's link leads to its toolchain", "[profiles]") {
  const auto link_to = [&](const std::string& program) {
    disk.add_file(program);
    disk.add_link(child_path("/home/u/bin", base_name(program)), program);
  };
  disk.add_directory("/srv/jdk/lib");
  link_to("/srv/jdk/bin/java");
  link_to("/srv/js/node_modules/a/cli");
  link_to("/home/u/project/script");
  disk.add_link("/home/u/bin/dangling", "/srv/none/x");
  disk.add_link("/home/u/bin/folder", "/srv");
  CHECK(toolchains_on("/home/u/bin") ==
        Texts{"/home/u/bin", "/home/u/project/script", "/srv/jdk", "/srv/js/node_modules"});
}

TEST_CASE_METHOD(Profiles, "no toolchain is found through what commands can write", "[profiles]") {
  disk.add_file("/home/u/notes/private/a");
  disk.add_link("/home/u/app/tools", "/home/u/notes");
  disk.add_link("/home/u/app/bin/a", "/home/u/notes/private/a");
  disk.add_link("/tmp/tools", "/home/u/notes");
  CHECK(toolchains_on("/home/u/app/tools:/home/u/app/bin:/tmp/tools").empty());
}

TEST_CASE("what could widen is left out of an untrusted policy and named", "[trust]") {
  const auto [document, left_out] = untrusted(R"({"extends": "home",
    "filesystem": {"allowRead": ["/r"], "allowWrite": ["/w"], "allowDevices": ["/dev/dri"],
                   "sharedTemp": true, "allowGitCommonDir": true},
    "network": {"mode": "open", "allowedDomains": ["example.com"], "hosts": {"a.test": "192.0.2.1"},
                "allowUnixSockets": ["/s"]},
    "env": {"allow": ["A"], "set": {"B": "1"}}, "ignoreViolations": {"*": ["/i"]},
    "approvals": {"mode": "interactive", "reviewer": ["/bin/yes"]}})");
  CHECK(left_out == Texts{"filesystem.allowRead /r", "filesystem.allowWrite /w",
                          "filesystem.allowDevices /dev/dri", "extends home", "filesystem.sharedTemp true",
                          "filesystem.allowGitCommonDir true", "network.allowedDomains example.com",
                          "network.hosts a.test 192.0.2.1", "network.allowUnixSockets /s",
                          "network.mode open", "env.allow A", "env.set B=1", "ignoreViolations * /i",
                          "approvals.mode interactive", "approvals.reviewer /bin/yes"});
  CHECK(narrowing_part(document).left_out.empty());
}

TEST_CASE_METHOD(Profiles, "an untrusted policy narrows", "[trust]") {
  constexpr std::string_view project = R"({"filesystem": {"denyRead": [".env"], "sharedTemp": false},
    "network": {"mode": "off", "deniedDomains": ["example.com"]}, "env": {"deny": ["A"]},
    "approvals": {"mode": "non-interactive"}})";
  CHECK(untrusted(project).left_out.empty());
  const Policy policy = with_untrusted("{}", project);
  check_rights(policy, "---", {"/home/u/app/.env"});
  check_rights(policy, "r--", {"/tmp/a"});
  CHECK(policy.network.mode == NetworkMode::off);
  CHECK(policy.network.hosts.size() == 1);
  CHECK(policy.environment.deny == Texts{"A"});
  CHECK_FALSE(policy.approvals.asks());
}

TEST_CASE_METHOD(Profiles, "an untrusted policy does not switch the network on", "[trust]") {
  CHECK(with_untrusted(R"({"network": {"mode": "off"}})", R"({"network": {"mode": "allowlist"}})")
            .network.mode == NetworkMode::off);
}

TEST_CASE_METHOD(Profiles, "an untrusted denial does not make a project's link trustworthy", "[trust]") {
  disk.add_directory("/home/u/notes");
  disk.add_link("/home/u/app/out", "/home/u/notes");
  constexpr std::string_view project = R"({"filesystem": {"denyWrite": ["."]}})";
  check_rights(with_untrusted(R"({"filesystem": {"allowWrite": ["out"]}})", project), "r--",
               {"/home/u/notes/a"});
  setting.environment = {{"PATH", "/home/u/app/out"}};
  check_rights(with_untrusted(R"({"extends": "strict"})", project), "---", {"/home/u/notes/a"});
}

TEST_CASE_METHOD(Profiles, "advice names a rule whose path does not exist", "[policy]") {
  CHECK(advice_on(R"("denyRead": ["**/*.pem"], "denyDelete": ["."])").empty());
  CHECK(advice_on(R"("denyRead": ["~/Documnets/*.txt"])") == Holding{"/home/u/Documnets does not exist"});
}

TEST_CASE_METHOD(Profiles, "advice names a rule that can never win and what beats it", "[policy]") {
  disk.add_file("/home/u/.ssh/id");
  disk.add_directory("/srv/a");
  CHECK(advice_on(R"("allowRead": ["~/.ssh/*"])") ==
        Holding{"can never win, because of denyRead /home/u/.ssh"});
  CHECK(advice_on(R"("allowRead": ["~/.config/sbx"])") == Holding{"sbx's own files"});
  CHECK(advice_on(R"("allowWrite": ["/srv"], "denyWrite": ["/srv"])") ==
        Holding{"allowWrite /srv can never win"});
  CHECK(advice_on(R"("allowWrite": ["/srv/a"], "denyWrite": ["/srv"], "denyWriteWins": true)") ==
        Holding{"allowWrite /srv/a can never win"});
  CHECK(advice_on(R"("allowRead": ["~/.ssh/id"], "allowWrite": ["/srv/a"], "denyWrite": ["/srv"])").empty());
  CHECK(advice_on(R"("allowWrite": ["/srv"], "denyDelete": ["/srv"])").empty());
}

}  // namespace sbx
