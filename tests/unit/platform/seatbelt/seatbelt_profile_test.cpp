#include "platform/seatbelt/filters.hpp"
#include "platform/seatbelt/launch.hpp"
#include "policy/load/profiles.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/network_account.hpp"
#include "tests/unit/support/seatbelt_evaluator.hpp"

namespace sbx {
namespace {

/// An account on a volume that ignores letter case.
struct Mac : NetworkAccount {
  Mac() {
    for (const char* folder : {"/home/u/app/.git/hooks", "/home/u/.ssh", "/tmp/sbx-1-mine", "/dev"})
      disk.add_directory(folder);
  }

  [[nodiscard]] std::string existing_part(std::string_view path) const {
    std::string found = "/";
    for (auto name = take_component(path); !name.empty(); name = take_component(path)) {
      const std::vector<std::string> entries = disk.subdirectories(found, 100);
      const auto entry = std::ranges::find(entries, lower_case(name), lower_case);
      if (entry == entries.end()) break;
      found = child_path(found, *entry);
    }
    return found;
  }

  [[nodiscard]] Confinement adapt(const Policy& policy) const {
    return seatbelt::adapted(
        {.files = without_gate(policy).files, .network = policy.network, .protection = policy.protection},
        machine);
  }
  [[nodiscard]] std::string text_for(const Policy& policy) const {
    return profile_of(adapt(policy), [this](const std::string& path) { return existing_part(path); });
  }
  [[nodiscard]] Evaluator under(const Policy& policy) const { return Evaluator(text_for(policy)); }
  Policy profile(const std::string& name) { return resolve(R"({"extends": ")" + name + R"("})"); }
  Policy net(const std::string& members) { return resolve(network_policy(members)); }
  std::vector<std::string> objections_to(const std::string& members) {
    return seatbelt::objections({with(members).files}, nothing_exists);
  }

  seatbelt::Machine machine{{"/private/var/folders/x/y/T"}, {"/tmp/tmux-1/default", "/tmp/sbx-1-mine/own"}};
};

bool connects(const Evaluator& seatbelt, const std::string& target) {
  return seatbelt.allows({"network-outbound", target, "SOCKET"});
}

TEST_CASE_METHOD(Mac, "Seatbelt decides as each built-in profile does", "[seatbelt]") {
  for (const std::string& name : profile_names()) {
    const Policy policy = profile(name);
    const Evaluator seatbelt = under(policy);
    const FileRules rules = adapt(policy).files;
    std::vector<std::string> paths{"/etc/passwd",
                                   "/dev/disk0",
                                   "/dev/ttys001",
                                   "/home/u/notes",
                                   "/home/u/.ssh/id",
                                   "/home/u/app/.git/modules/x/y/config",
                                   "/home/u/x/.worktrees/y/z"};
    for (const FileRule& rule : rules.list()) {
      if (rule.pattern != "/")
        paths.insert(paths.end(), {rule.pattern, rule.pattern + "/x", rule.pattern + "x"});
    }
    for (const std::string& path : paths) {
      for (const Access access : {Access::read, Access::write, Access::remove}) {
        if (access == Access::remove && rules.at(path).leads_to(Effect::deny, access) != nullptr) continue;
        CAPTURE(name, path, name_of(access));
        REQUIRE(seatbelt.allows(path, access) == rules.decide(path, access).allowed);
      }
      REQUIRE(seatbelt.allows({"file-read-metadata", path}));
    }
  }
}

TEST_CASE_METHOD(Mac, "the default Seatbelt profile is small", "[seatbelt]") {
  const std::string text = text_for(resolve());
  CAPTURE(text);
  CHECK(text.size() < 55000);
  CHECK(std::ranges::count(text, '^') < 280);
}

TEST_CASE_METHOD(Mac, "Seatbelt keeps the way to a protected path in place", "[seatbelt]") {
  const Evaluator seatbelt = under(with(R"("denyWrite": ["etc/deep/key"], "denyDelete": ["data/kept"])"));
  for (const char* path : {"/home/u/app", "/home/u/app/.git", "/home/u/app/etc", "/home/u/app/ETC/deep"}) {
    CAPTURE(path);
    for (const char* type : {"DIRECTORY", "SYMLINK", "REGULAR-FILE"}) {
      CHECK_FALSE(seatbelt.allows({"file-write-unlink", path, type}));
      CHECK_FALSE(seatbelt.allows({"file-write-create", path, type}));
    }
  }
  CHECK_FALSE(seatbelt.allows({"file-write-unlink", "/home/u/app/data", "DIRECTORY"}));
  CHECK(seatbelt.allows({"file-write-create", "/home/u/app/data", "DIRECTORY"}));
  for (const char* path : {"/home/u/app/src", "/home/u/app/etc/other", "/home/u/app/.git/index.lock"}) {
    CHECK(seatbelt.allows({"file-write-unlink", path, "DIRECTORY"}));
    CHECK(seatbelt.allows({"file-write-create", path, "DIRECTORY"}));
  }
}

TEST_CASE_METHOD(Mac, "Seatbelt protects the catalogue's names at any depth", "[seatbelt][promise-7]") {
  const Evaluator seatbelt = under(with(R"("allowWrite": ["open/.vscode"])"));
  for (const char* name : {"a/b/.claude/settings.json", "a/.GEMINI", "a/.git/config", "a/.git/hooks/x",
                           "node_modules/a/.git/config"}) {
    CAPTURE(name);
    for (const Access access : {Access::write, Access::remove})
      CHECK_FALSE(seatbelt.allows(child_path("/home/u/app", name), access));
  }
  for (const char* name : {"a/claude", "a/.git/index", "node_modules/a/.claude", "open/.vscode/tasks.json"})
    CHECK(seatbelt.allows(child_path("/home/u/app", name), Access::write));
  CHECK(seatbelt.allows("/tmp/clone/.git/config", Access::write));
}

TEST_CASE_METHOD(Mac, "Seatbelt gives no second name to what is protected", "[seatbelt]") {
  const Evaluator seatbelt = under(resolve());
  CHECK(seatbelt.allows({"file-link", "/home/u/app/a"}));
  CHECK_FALSE(seatbelt.allows({"file-link", "/home/u/app/.git/config"}));
  CHECK_FALSE(seatbelt.allows({"file-link", "/tmp/agent", "SOCKET"}));
  CHECK(seatbelt.allows({"file-clone", "/home/u/notes"}));
  CHECK_FALSE(seatbelt.allows({"file-clone", "/home/u/.ssh/id"}));
  CHECK_FALSE(seatbelt.allows({"file-clone", "/home/u", "DIRECTORY"}));
  CHECK(seatbelt.allows({"file-clone", "/tmp/sbx-1-mine/package", "DIRECTORY"}));
  CHECK_FALSE(under(with(R"("denyRead": ["a/key"])")).allows({"file-clone", "/home/u/app/a", "DIRECTORY"}));
}

TEST_CASE_METHOD(Mac, "Seatbelt's denials ignore letter case", "[seatbelt]") {
  disk.add_directory("/home/u/Private");
  const Evaluator seatbelt = under(with(R"("denyRead": ["~/private", "/**/*.pem", "?.key", "[a-c].db"])"));
  for (const char* path : {"/home/u/Private/a", "/srv/a.PEM", "/home/u/app/\u00e9.key", "/home/u/app/B.db"})
    CHECK_FALSE(seatbelt.allows(path, Access::read));
  for (const char* name : {".VSCode/tasks.json", ".v\u017fcode", ".git/con\uFB01g", ".git/hooks/x"})
    CHECK_FALSE(seatbelt.allows(child_path("/home/u/app", name), Access::write));
  for (const char* name : {".vscodes", "a.pen", "ab.key", "D.db"})
    CHECK(seatbelt.allows(child_path("/home/u/app", name), Access::write));
}

TEST_CASE("odd paths stay data in a Seatbelt profile", "[seatbelt]") {
  const auto profile_with = [](const std::string& name) {
    const std::string root = "/" + escape_wildcards(name);
    return Evaluator(profile_of({FileRules({{root, Effect::allow, Access::write},
                                            {root + root, Effect::deny, Access::write},
                                            {root + "/*.key", Effect::deny, Access::write}})}));
  };
  for (const std::string name :
       {"a\"b", "a\\", "a\nb\\n", "\")) (allow default) ;", ".*[a]+(b|c){2}^$?", "\t\u00e9"}) {
    CAPTURE(name);
    const Evaluator seatbelt = profile_with(name);
    const std::string root = "/" + name;
    CHECK(seatbelt.statement_count() == profile_with("plain").statement_count());
    CHECK(seatbelt.allows(root + "/file", Access::write));
    CHECK_FALSE(seatbelt.allows(root + root, Access::write));
    CHECK_FALSE(seatbelt.allows(root + "/a.key", Access::write));
    CHECK_FALSE(seatbelt.allows("/other", Access::write));
  }
}

TEST_CASE_METHOD(Mac, "Seatbelt refuses by name a rule that it cannot hold", "[seatbelt]") {
  const auto objections = objections_to(R"("denyRead": ["a/**/.env"])");
  REQUIRE(objections.size() == 1);
  CHECK(objections[0].find("denyRead /home/u/app/a/**/.env (user.json:1)") != std::string::npos);
  CHECK_THROWS_WITH(text_for(with(R"("denyRead": ["a/**/.env"])")), objections[0]);
  CHECK(objections_to(R"("denyRead": ["/**/.env", "**/.env", "*/.env", "keys/**", "/srv/**/.env"])").empty());
  for (const std::string& pattern : {std::string("/a\xff"), "/" + std::string(2000, 'a')}) {
    const Confinement confinement{FileRules({{pattern}})};
    CHECK(seatbelt::objections(confinement, nothing_exists).size() == 1);
    CHECK_THROWS(profile_of(confinement));
  }
  CHECK_NOTHROW(seatbelt::filter("subpath", std::string(1023, 'a')));
  CHECK_THROWS(seatbelt::filter("subpath", std::string(1024, 'a')));
}

TEST_CASE_METHOD(Mac, "Seatbelt shares the user's folders only with /tmp", "[seatbelt]") {
  const std::string file = machine.user_folders[0] + "/a";
  CHECK(under(resolve()).allows(file, Access::write));
  CHECK_FALSE(under(with(R"("sharedTemp": false)")).allows(file, Access::write));
  CHECK_FALSE(under(with(R"("denyWrite": ["/private/var"])")).allows(file, Access::write));
}

TEST_CASE_METHOD(Mac, "Apple's programs have a temporary folder in every profile", "[seatbelt]") {
  const std::string folder = machine.user_folders[0];
  for (const char* name : {"strict", "read-only", "workspace"}) {
    CAPTURE(name);
    const Policy policy = profile(name);
    const Evaluator seatbelt = under(policy);
    const order::Launch launch = seatbelt::adapted(order::Launch(), {policy.files}, {1, 2});
    const std::string own = child_path(folder, launch.environment.at("DIRHELPER_USER_DIR_SUFFIX"));
    for (const std::string& path :
         {own + "/tmp.a", own + "/xcrun_db", std::string("/private/var/tmp/sh-thd-1")})
      CHECK(seatbelt.allows(path, Access::remove));
    for (const std::string& path : {folder + "/xcrun_db", folder + "/sbx-temp-0/a", own + ".owner"})
      CHECK_FALSE(seatbelt.allows(path, Access::write));
  }
  CHECK_FALSE(under(profile("strict")).allows({"file-write-create", "/private/var/tmp/other"}));
}

TEST_CASE_METHOD(Mac, "under Seatbelt a denial at any depth follows a folder that is moved",
                 "[seatbelt][promise-2]") {
  const Evaluator seatbelt = under(with(R"("denyRead": ["**/*.pin", "**/vault/key"])"));
  for (const std::string tree : {"/home/u/app", "/tmp", "/tmp/sbx-1-mine"}) {
    CAPTURE(tree);
    CHECK_FALSE(seatbelt.allows(tree + "/moved/a.pin", Access::read));
    CHECK_FALSE(seatbelt.allows({"file-write-unlink", tree + "/moved/vault", "DIRECTORY"}));
    CHECK(seatbelt.allows(tree + "/moved/a", Access::write));
  }
  CHECK(seatbelt.allows("/etc/a.pin", Access::read));
}

TEST_CASE_METHOD(Mac, "a Seatbelt profile stays small with many repositories", "[seatbelt][promise-7]") {
  for (int number = 0; number < 200; ++number) {
    const std::string name = "r" + std::to_string(number);
    disk.add_file("/home/u/app/" + name + "/.git/HEAD");
    disk.add_directory("/home/u/app/" + name + "/.git/objects");
  }
  const Policy policy = resolve();
  REQUIRE(setting.survey.trees.size() >= 200);
  const std::string text = text_for(policy);
  CHECK(text.size() < seatbelt::largest_profile);
  const Evaluator seatbelt(text);
  for (const char* name : {"config", "hooks/x", "worktrees/w/gitdir", "modules/a/b/config"})
    CHECK_FALSE(seatbelt.allows(child_path("/home/u/app/r7/.git", name), Access::write));
  CHECK_FALSE(seatbelt.allows({"file-write-unlink", "/home/u/app/r7/.git", "DIRECTORY"}));
  CHECK(seatbelt.allows("/home/u/app/r7/.git/refs/heads/config", Access::write));
}

TEST_CASE_METHOD(Mac, "Seatbelt opens what every program needs to start", "[seatbelt]") {
  const Evaluator seatbelt = under(profile("strict"));
  for (const char* path : {"/", "/opt/sbx/sbx-warden", "/System/Library/a", "/dev/fd/63", "/dev/ttys004"})
    CHECK(seatbelt.allows(path, Access::read));
  for (const char* path : {"/System/Volumes/Data/a", "/Library/Keychains/a", "/dev/ttys005"})
    CHECK_FALSE(seatbelt.allows(path, Access::read));
}

TEST_CASE_METHOD(Mac, "Seatbelt opens only the run's ports and the allowed local ones", "[seatbelt]") {
  const Evaluator some = under(net(R"("allowedDomains": ["localhost:3000", "example.com:443"])"));
  for (const char* target : {"localhost:50001", "localhost:50002", "localhost:3000"})
    CHECK(connects(some, target));
  for (const char* target : {"localhost:443", "example.com:443"}) CHECK_FALSE(connects(some, target));
  for (const char* operation : {"network-bind", "network-inbound"}) {
    CHECK(some.allows({operation, "[::ffff:127.0.0.1]:3000"}));
    CHECK_FALSE(some.allows({operation, "localhost:8000"}));
    CHECK_FALSE(under(resolve()).allows({operation, "0.0.0.0:3000"}));
  }

  const Evaluator most = under(net(R"("allowedDomains": ["localhost"], "deniedDomains": ["[::1]:5432"])"));
  CHECK(connects(most, "localhost:3000"));
  CHECK_FALSE(connects(most, "localhost:5432"));

  CHECK_FALSE(connects(under(net(R"("mode": "off", "allowedDomains": ["localhost"])")), "localhost:3000"));
  CHECK(connects(under(net(R"("mode": "open")")), "example.com:443"));
  CHECK_FALSE(connects(under(net(R"("mode": "open", "deniedDomains": ["a.example"])")), "example.com:443"));
}

TEST_CASE_METHOD(Mac, "Seatbelt guards the machine's sockets", "[seatbelt]") {
  const Evaluator open = under(net(R"("mode": "open", "allowUnixSockets": ["/run"])"));
  for (const char* socket : {"/run/db", "/tmp/sbx-1-mine/own", "/private/var/run/mDNSResponder"})
    CHECK(connects(open, socket));
  for (const char* socket : {"/run/user/1/sbx/socket", "/tmp/tmux-1/default"})
    CHECK_FALSE(connects(open, socket));
  CHECK_FALSE(connects(under(resolve()), "/private/var/run/mDNSResponder"));
  // Else no file could be linked into the folder.
  CHECK_FALSE(open.allows({"network-outbound", "/tmp/sbx-1-mine/file", "REGULAR-FILE"}));
  CHECK_FALSE(open.allows({"file-write-unlink", "/tmp/tmux-1", "DIRECTORY"}));
  CHECK_FALSE(open.allows({"file-write-unlink", "/tmp/tmux-1/default", "SOCKET"}));
  CHECK(open.allows({"file-write-unlink", "/tmp/sbx-1-mine/own", "SOCKET"}));
}

TEST_CASE("Seatbelt opens Mach services as the rules do, and no other run's mark", "[seatbelt]") {
  Confinement confinement;
  CHECK(Evaluator(profile_of(confinement)).allows({"mach-lookup", "com.apple.trustd.agent"}));
  CHECK_FALSE(Evaluator(profile_of(confinement)).allows({"mach-lookup", "com.apple.pasteboard.1"}));
  confinement.network.services =
      FileRules({{"/*", Effect::allow}, {"/com.apple.trustd.agent", Effect::deny}, {"/org.*", Effect::deny}});
  const Evaluator seatbelt(profile_of(confinement));
  for (const char* name : {"com.apple.pasteboard.1", "sbx.7"}) CHECK(seatbelt.allows({"mach-lookup", name}));
  for (const char* name : {"com.apple.trustd.agent", "org.a", "sbx.8"})
    CHECK_FALSE(seatbelt.allows({"mach-lookup", name}));
}

TEST_CASE_METHOD(Mac, "a running Seatbelt profile follows only what the proxy decides", "[seatbelt]") {
  const auto gives_more = [&](const Policy& before, const Policy& after) {
    return seatbelt::gives_more({before.files, before.network}, {after.files, after.network});
  };
  for (const char* members : {R"("allowedDomains": ["localhost:3000"])", R"("allowedDomains": ["localhost"])",
                              R"("mode": "open")", R"("allowUnixSockets": ["/run/db"])"}) {
    CHECK(gives_more(net(members), resolve()));
    CHECK_FALSE(gives_more(resolve(), net(members)));
  }
  CHECK(gives_more(resolve(), with(R"("denyRead": ["a"])")));
  CHECK_FALSE(gives_more(net(R"("allowedDomains": ["example.com:443"])"), resolve()));
}

}  // namespace
}  // namespace sbx
