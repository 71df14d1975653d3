#include "policy/import/import.hpp"

#include "policy/path.hpp"
#include "policy/text.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"
#include "tests/unit/support/fake_account.hpp"
#include "tests/unit/support/network_account.hpp"

namespace sbx {
namespace {

struct Conversion {
  explicit Conversion(const std::string& settings)
      : imported(import_policy(parse_json_file(settings, "s.json"))),
        policy(parse_json_file(imported.policy, "imported.json")),
        notes(join(imported.notes, "\n")) {}

  /// The value at a path such as `filesystem.denyRead`; a list has blanks between its items.
  std::string operator[](const std::string& path) const {
    const JsonNode* node = &policy;
    for (const std::string& key : split(path, '.')) {
      node = node->find(key);
      if (node == nullptr) return "";
    }
    if (node->type == JsonNode::Type::boolean) return node->boolean ? "true" : "false";
    return node->type == JsonNode::Type::list ? join(node->as_strings(), " ") : node->as_string();
  }

  Imported imported;
  JsonNode policy;
  std::string notes;
};

std::string srt(const std::string& files = "", const std::string& network = "", const std::string& top = "") {
  return "{" + top + R"("network": {)" + network +
         R"("allowedDomains": ["*.example.com:443"], "deniedDomains": ["bad.example.com"]},
           "filesystem": {)" +
         files + R"("denyRead": ["~/private"], "allowWrite": [".", "/out/**"], "denyWrite": [".env"]}})";
}

std::string error_of(const std::string& settings) {
  return policy_error_of([&] { import_policy(parse_json_file(settings, "s.json")); });
}

std::string error_as_it_is(const std::string& settings) {
  return policy_error_of([&] { import_srt_settings(parse_json_file(settings, "s.json")); });
}

Conversion claude_files(const std::string& key, const std::string& path) {
  return Conversion(R"({"sandbox": {"filesystem": {")" + key + R"(": [")" + path + R"("]}}})");
}

}  // namespace

TEST_CASE("sandbox-runtime's settings keep their meaning", "[import]") {
  const Conversion result(srt(R"("allowRead": ["~/private/a"],)", R"("allowUnixSockets": ["/run/a.sock"],)",
                              R"("ignoreViolations": {"*": ["/usr/bin"]},)"));
  CHECK(result.imported.format == "sandbox-runtime");
  CHECK(result["extends"] == "read-only");
  CHECK(result["filesystem.denyWriteWins"] == "true");
  CHECK(result["filesystem.allowWrite"] == ". /out /tmp/claude ~/.npm/_logs");
  CHECK(result["filesystem.allowRead"] == "~/private/a");
  CHECK(result["filesystem.denyRead"] == "~/private");
  CHECK(result["filesystem.denyWrite"] == ".env");
  CHECK(result["network.mode"] == "allowlist");
  CHECK(result["network.allowedDomains"] == "*.example.com:443");
  CHECK(result["network.deniedDomains"] == "bad.example.com");
  CHECK(result["network.allowUnixSockets"] == "/run/a.sock");
  CHECK(result["ignoreViolations.*"] == "/usr/bin");
  CHECK(result.notes == Holding{"wider: network.allowUnixSockets"});
  CHECK(result.notes.starts_with("wider: "));
}

TEST_CASE("sandbox-runtime's credentials are hidden or bound, and its other restrictions kept", "[import]") {
  const Conversion result(srt("", R"("strictAllowlist": true, "deniedResolvedAddresses": ["10.0.0.0/8"],)",
                              R"("credentials": {"files": [{"path": "~/.token", "mode": "deny"}],
                                                 "envVars": [{"name": "PIN", "mode": "deny"},
 {"name": "KEY", "mode": "mask", "injectHosts": ["a.test"]}]},)"));
  CHECK(result["filesystem.denyRead"] == "~/.token ~/private");
  CHECK(result["env.deny"] == "PIN");
  CHECK(result["approvals.mode"] == "non-interactive");
  CHECK(result["network.deniedDomains"] == "10.0.0.0/8 bad.example.com");
  CHECK(result["credentials.allowWrite"] == "a.test");
  CHECK(result.notes == Holding{"narrower: network.strictAllowlist"});
}

TEST_CASE("only a file with all required keys and no version is sandbox-runtime's", "[import]") {
  const auto is_srt = [](const std::string& text) {
    return is_srt_settings(parse_json_file(text, "s.json"));
  };
  CHECK(is_srt(srt()));
  CHECK_FALSE(is_srt(srt("", "", R"("version": 1,)")));
  CHECK_FALSE(is_srt(R"({"filesystem": {"denyRead": [], "allowWrite": [], "denyWrite": []}})"));
  CHECK_FALSE(is_srt("[]"));
}

TEST_CASE("sandbox-runtime's literal entries, ports and default folders are taken", "[import]") {
  const Conversion result(
      srt(R"("allowRead": [{"path": "/a/[x]/**", "literal": true}],)", R"("allowLocalPorts": [8411],)"));
  CHECK(result["filesystem.allowRead"] == R"(/a/\[x]/\*\*)");
  CHECK(result["network.allowedDomains"] == "localhost:8411 *.example.com:443");
  const auto writable = [](const std::string& denied) {
    return Conversion(R"({"network": {"allowedDomains": [], "deniedDomains": []},
      "filesystem": {"allowWrite": [], "denyWrite": [], "denyRead": [")" +
                      denied + R"("]}})")["filesystem.allowWrite"];
  };
  CHECK(writable("~/.claude") == "/tmp/claude ~/.npm/_logs");
  for (const char* denied : {"~", "~/.npm", "/Users", "~/.*"}) CHECK(writable(denied) == "/tmp/claude");
}

TEST_CASE_METHOD(FakeAccount, "a rule on some requests denies its host, or has it asked about", "[import]") {
  const std::string settings =
      GENERATE(std::string(R"({"sandbox": {"network": {
      "allow": ["open.test", {"domain": "docs.test", "access": "read"}], "ask": ["pay.shop.test:443"],
      "deny": [{"domain": ["git.test", "*-up.cdn.test"], "path": "/admin"}],
      "allowedDomains": ["docs.test", "git.test", "*.shop.test", "*.cdn.test"]}}})"),
               std::string(R"({"filesystem": {"denyRead": [], "allowWrite": [], "denyWrite": []},
      "network": {"allowWrite": ["open.test"], "allowRead": ["docs.test"], "askWrite": ["pay.shop.test:443"],
      "denyWrite": ["git.test/admin", {"path": ["*-up.cdn.test"], "unless": ["a-up.cdn.test"]}],
      "allowedDomains": ["docs.test", "git.test", "*.shop.test", "*.cdn.test"], "deniedDomains": []}})"));
  const NetworkRules rules = resolve(Conversion(settings).imported.policy).network;
  CHECK(ruling(rules, "open.test:443") == "allowed");
  for (const char* host : {"docs.test:443", "pay.shop.test:443"}) CHECK(ruling(rules, host) == "ask");
  for (const char* host : {"git.test:443", "b-up.cdn.test:443"}) CHECK(ruling(rules, host) == "never");
}

TEST_CASE("a restriction that would be lost is an error", "[import]") {
  const std::string both = error_of(srt(R"("denyReed": ["x"],)", R"("httpProxyPort": 8080,)"));
  CHECK(both == Holding{"s.json:2: filesystem.denyReed: unknown key"});
  CHECK(both == Holding{"the nearest valid one is denyRead"});
  CHECK(both == Holding{"network.httpProxyPort: sbx cannot enforce"});
  CHECK(error_of(srt("", R"("requireHostMatch": true,)")) == Holding{"sbx cannot enforce"});
  CHECK(error_of(srt("", R"("requireHostMatch": false,)", R"("//": "a comment",)")) == "no error");
  CHECK(error_of(R"({"network": {"deniedDomains": ["a*b"]}})") ==
        Holding{"deniedDomains[0]: sbx cannot enforce"});
  const std::string chained = srt("", R"("parentProxy": {},)");
  CHECK(Conversion(chained).notes == Holding{"wider: network.parentProxy"});
  CHECK(error_as_it_is(chained) == Holding{"sbxctl policy import"});
  CHECK(error_as_it_is(srt("", "", R"("filesystem.denyRead": [],)")) == Holding{"unknown key"});
  const std::string looser = srt(R"("allowGitConfig": true,)");
  CHECK(Conversion(looser).notes == Holding{"no equivalent: filesystem.allowGitConfig"});
  CHECK(error_as_it_is(looser) == "no error");
}

TEST_CASE("other tools' paths are respelt", "[import]") {
  const auto denied = [](const std::string& path) {
    return claude_files("denyRead", path)["filesystem.denyRead"];
  };
  CHECK(denied("//srv/a") == "/srv/a");
  CHECK(denied("/**") == "/");
  CHECK(denied("$HOME/a") == "\\$HOME/a");
  CHECK(denied("a\\\\b") == "a\\\\b");
  CHECK(denied("~bob") == "./~bob");
  CHECK(denied(" é ") == "./ é /");
  CHECK(denied("**/*.pem") == "**/*.pem");
  CHECK(denied("keys/**.pem") == "keys/*/**/*.pem keys/*.pem");
  CHECK(denied("{a,b}") == "?a,b}");
  CHECK(claude_files("allowWrite", "{a,b}")["filesystem.allowWrite"] == ".");
  CHECK(claude_files("allowWrite", "/a/*").notes == Holding{"wider: sandbox.filesystem.allowWrite[0]"});
}

TEST_CASE("a host that sbx cannot take is left out with a note", "[import]") {
  const Conversion result(R"({"network": {"allowedDomains": ["*"], "deniedDomains": ["*"]}})");
  CHECK(result["network.allowedDomains"].empty());
  CHECK(result["network.deniedDomains"] == "*");
  CHECK(result.notes == Holding{"narrower: network.allowedDomains[0]"});
}

TEST_CASE("a line break or a quote in the settings stays inside its comment or string", "[import]") {
  const Conversion result(srt(R"("allowRead": ["a\"\n\u001bz"],)", R"("allowMachLookup": ["x\n{}"],)"));
  CHECK(result["filesystem.allowRead"] == "a\"\n\x1bz");
  CHECK(result.imported.policy != Holding{"\x1b"});
  CHECK(result["extends"] == "read-only");
}

TEST_CASE("Claude Code's sandbox block and deny rules are imported", "[import]") {
  const Conversion result(R"json({"model": "m",
    "permissions": {"allow": ["Edit(//opt)"],
                    "deny": ["Read(.env)", "Read(//etc/a)", "Edit(/docs/**)", "Edit(~/b)", "WebSearch",
                             "WebFetch(domain:bad.example.com)"]},
    "sandbox": {"enabled": true, "excludedCommands": ["docker"], "filesystem": {"allowWrite": ["/out"]}}})json");
  CHECK(result.imported.format == "Claude Code");
  CHECK(result["filesystem.allowWrite"] == ". /out");
  CHECK(result["filesystem.denyRead"] == "**/.env /etc/a");
  CHECK(result["filesystem.denyWrite"] == "./docs ~/b");
  CHECK(result["network.deniedDomains"] == "bad.example.com");
  CHECK(result.notes == Holding{"no equivalent: permissions.deny[4]"});
  CHECK(result.notes == Holding{"narrower: permissions.allow"});
  CHECK(result.notes == Holding{"no equivalent: sandbox.excludedCommands"});
}

TEST_CASE("Claude Code's rules on commands are imported", "[import]") {
  const Conversion result(R"json({"sandbox": {}, "permissions": {
    "allow": ["Bash(npm run test:*)", "Bash(make)"], "ask": ["Bash"], "deny": ["Bash(git push *)"]}})json");
  CHECK(result["commands.allow"] == "npm run test * make");
  CHECK(result["commands.ask"] == "*");
  CHECK(result["commands.deny"] == "git push *");
  CHECK(result["commands.mode"].empty());
  CHECK(result.notes != Holding{"permissions."});
}

TEST_CASE("a rule of Claude Code's that is no simple command is left out only if it allows", "[import]") {
  const Conversion result(R"json({"permissions": {"allow": ["Bash(a && b)"]}})json");
  CHECK(result.policy.find("commands") == nullptr);
  CHECK(result.notes == Holding{"narrower: permissions.allow"});
  CHECK(error_of(R"json({"permissions": {"ask": ["Bash(a > b)"]}})json") ==
        Holding{"permissions.ask[0]: sbx cannot"});
  CHECK(error_of(R"json({"permissions": {"deny": ["Bash(curl * | sh)"]}})json") ==
        Holding{"deny[0]: sbx cannot"});
  CHECK(error_of(R"json({"permissions": {"deny": ["Read(.env"]}})json") == Holding{"closing bracket"});
}

TEST_CASE_METHOD(FakeAccount, "Claude Code's lists and rules on files deny what they do there", "[import]") {
  const Conversion result(R"json({"sandbox": {"filesystem": {"allow": [{"path": ["/out"]}],
      "deny": ["~/papers", {"path": "/out/kept", "access": "write"}], "ask": [{"path": "~/mail", "reason": "r"}]}},
    "permissions": {"ask": ["Edit(/ci)"], "deny": ["Read(secrets/**)", "Read( ./.pin )", "Read(a/b/**)",
      "Read(/\\[x\\])", "Write(notes)"]}})json");
  const FileRules files = resolve(result.imported.policy).files;
  const auto at = [&](const char* path) { return rights(files, absolute_path("/home/u/app", path)); };
  for (const char* path :
       {"/home/u/papers/f", "/home/u/mail", "secrets/f", "x/secrets/f", ".pin", "a/b/f", "[x]"})
    CHECK(at(path) == "---");
  for (const char* path : {"/out/kept", "ci/f", "x/notes"}) CHECK(at(path) == "r--");
  for (const char* path : {"/out/f", "x/a/b/f", "x/ci", "x"}) CHECK(at(path) == "rwd");
  CHECK(Conversion(
            R"({"sandbox": {}, "permissions": {"blockReadsOutsideWorkingDirectories": true}})")["extends"] ==
        "strict");
}

TEST_CASE_METHOD(FakeAccount, "Claude Code's ! makes an exception from the rules before it", "[import]") {
  const Conversion result(
      R"json({"permissions": {"deny": ["Read(!first.pin)", "Read(*.pin)", "Read(key.*)", "Read(vault/**)",
    "Read(/top/*.pin)", "Read(!demo.pin)", "Read(!de-mo.pin)", "Read(!key.sample)", "Read(!sub/a.pin)"]}})json");
  const FileRules files = resolve(result.imported.policy).files;
  const auto reads = [&](const std::string& path) {
    return files.decide("/home/u/app/" + path, Access::read).allowed;
  };
  for (const char* path : {"demo.pin", "a/demo.pin", "de-mo.pin", "key.sample", "other"}) CHECK(reads(path));
  for (const char* path :
       {".pin", "d.pin", "dem.pin", "demos.pin", "dxmo.pin", "de.mo.pin", "first.pin", "a/b.pin", "key.",
        "key.s", "key.samples", "vault/demo.pin", "top/demo.pin", "demo.pin/a.pin", "sub/a.pin"}) {
    CAPTURE(path);
    CHECK_FALSE(reads(path));
  }
  CHECK(result.notes == Holding{"narrower: permissions.deny[8]"});
}

TEST_CASE_METHOD(FakeAccount, "another tool's file as a policy points to the import", "[import]") {
  const auto error = [&](const std::string& text) { return policy_error_of([&] { resolve("{}", text); }); };
  for (const char* text :
       {R"({"sandbox": {}})", R"({"permissions": {"deny": []}})", R"([{"sandbox": true}])",
        R"({"enabled": true})", R"({"version": 1, "permissions": {"projectFiles": "read"}})",
        R"({"network": {"allowLocalBinding": true}})"})
    CHECK(error(text) == Holding{"sbxctl policy import option.json"});
  CHECK(error(R"({"filesystem": {"denyReed": []}})") == Holding{"filesystem.denyRead"});
}

TEST_CASE_METHOD(FakeAccount, "a pasted denial is understood, or is an error", "[import]") {
  const auto clearance = [&](const std::string& list, const std::string& rule, const std::string& command) {
    return resolve(R"({"commands": {")" + list + R"(": [")" + rule + R"("]}})")
        .commands.judge(command, false)
        .deciding.clearance;
  };
  for (const char* rule :
       {"git push:*", "git:*", "/usr/bin/git:*", R"(git\u00a0push)", R"(\u200bgit push\u202f*)"}) {
    CAPTURE(rule);
    CHECK(clearance("deny", rule, "git push origin") == Clearance::deny);
    CHECK(clearance("ask", rule, "git push") == Clearance::ask);
    CHECK(clearance("deny", rule, "ls push") == Clearance::allow);
  }
  CHECK(clearance("deny", "npm run test:*", "npm run test:unit") == Clearance::deny);
  const auto error = [&](const std::string& text) { return policy_error_of([&] { resolve(text); }); };
  CHECK(error(R"({"commands": {"deny": ["git push \u2013force"]}})") == Holding{"typographic"});
  CHECK(error(R"({"env": {"deny": ["$TOKEN"]}})") == Holding{"no variable has such a name"});
  for (const char* path : {R"(.env\u00a0)", R"(\ufeffkeys)", "Read(.env)", "!a", R"(keys\\id)"})
    CHECK(error(R"({"filesystem": {"denyRead": [")" + std::string(path) + R"("]}})") ==
          Holding{"denyRead[0]"});
  CHECK(error(R"({"filesystem": {"denyRead": ["a\u202fb", "./!a", "a\\*"]}})") == "no error");
}

TEST_CASE_METHOD(FakeAccount, "Claude Code's switches become a mode and a question about leaving",
                 "[import]") {
  const auto commands = [&](const std::string& members) {
    return resolve(Conversion(R"({"sandbox": {)" + members + "}}").imported.policy).commands;
  };
  CHECK(commands(R"("autoAllowBashIfSandboxed": false)").mode() == CommandMode::escalate);
  CHECK(commands(R"("autoAllowBashIfSandboxed": true)").mode() == CommandMode::raw);
  CHECK(commands(R"("allowUnsandboxedCommands": true)").leaving() == Leaving::ask);
  CHECK(commands(R"("allowUnsandboxedCommands": false)").leaving() == Leaving::never);
  CHECK(commands(R"("excludedCommands": ["docker"])").leaving() == Leaving::never);
}

TEST_CASE("tau's own keys and variables are imported", "[import]") {
  const Conversion result(srt(R"("allowTempDirs": false, "allowGitCommonDir": false,)",
                              R"("allowUnixSockets": ["$SSH_AUTH_SOCK"],)", R"("mode": "non-interactive",)"));
  CHECK(result.imported.format == "tau-all-agent");
  CHECK(result["filesystem.sharedTemp"] == "false");
  CHECK(result["filesystem.allowGitCommonDir"] == "false");
  CHECK(result["filesystem.denyWrite"] == ".env");
  CHECK(result["filesystem.denyWriteWins"] == "true");
  CHECK(result["network.allowUnixSockets"] == "$SSH_AUTH_SOCK");
  CHECK(result["approvals.mode"] == "non-interactive");
}

TEST_CASE("tau's default denials hold where its file leaves them out", "[import]") {
  const Conversion result(R"({"enabled": true})");
  CHECK(result["filesystem.allowWrite"] == ".");
  CHECK(result["filesystem.denyWrite"] == ".env .env.* *.pem *.key");
  CHECK(result["filesystem.sharedTemp"] == "true");
  CHECK(result.notes == Holding{"wider: filesystem.allowTempDirs"});
}

TEST_CASE_METHOD(FakeAccount, "the deepest of botmux's paths wins", "[import]") {
  const Conversion result(R"({"sandbox": true, "sandboxHidePaths": ["/old"], "sandboxPaths": {
    "readWrite": ["/a", "/a/b/c/d"], "readOnly": ["~", "/a/b"], "deny": ["/a/b/c"]}})");
  CHECK(result["extends"] == "strict");
  CHECK(result["network.mode"] == "open");
  CHECK(result["filesystem.denyWriteWins"].empty());
  CHECK(result["filesystem.denyRead"] == "/a/b/c");
  const Policy policy = resolve(result.imported.policy);
  CHECK(rights(policy.files, "/a/f") == "rwd");
  CHECK(rights(policy.files, "/a/b/f") == "r--");
  CHECK(rights(policy.files, "/a/b/c/f") == "---");
  CHECK(rights(policy.files, "/a/b/c/d/f") == "rwd");
  CHECK(rights(policy.files, "/home/u/app/f") == "rwd");
  CHECK(rights(policy.files, "/srv/f") == "---");
  CHECK(policy.network.mode == NetworkMode::open);
}

TEST_CASE("botmux's older keys count without sandboxPaths, and its secrets stay out", "[import]") {
  const Conversion result(R"([{"name": "plain"}, {"larkAppSecret": "hush", "readIsolation": true,
    "sandboxReadonlyPaths": ["/r/[id]"], "sandboxHidePaths": ["/h"], "readDenyExtraPaths": ["/x"],
    "sandboxNetwork": false}])");
  CHECK(result["filesystem.allowRead"] == "/r/\\[id]");
  CHECK(result["filesystem.denyRead"] == "/h /x");
  CHECK(result["network.mode"] == "off");
  CHECK(result.imported.policy != Holding{"hush"});
}

TEST_CASE("what botmux does another way is narrowed", "[import]") {
  CHECK(Conversion(R"({"sandbox": "oncall", "sandboxNetworkPolicy": {}})")["network.mode"] == "off");
  CHECK(Conversion(R"({"sandbox": "scratch"})")["extends"] == "read-only");
  CHECK(Conversion(R"({"sandbox": false})").notes == Holding{"narrower: sandbox: the sandbox is off"});
  CHECK(error_of(R"([{"sandbox": true}, {"sandbox": true}])") == Holding{"[0], [1] have a sandbox"});
}

TEST_CASE_METHOD(FakeAccount, "every combination of pi's permissions is expressed", "[import]") {
  using Row = std::pair<std::string, std::string>;
  const auto [project, in_project] =
      GENERATE(Row{"off", "---"}, Row{"read", "r--"}, Row{"write", "rw-"}, Row{"read-write", "rwd"});
  const auto [outside, profile] = GENERATE(Row{"off", "strict"}, Row{"read", "read-only"},
                                           Row{"write", "home"}, Row{"read-write", "credentials-only"});
  const auto [credentials, to_key] =
      GENERATE(Row{"off", "---"}, Row{"read", "r--"}, Row{"read-write", "rwd"});
  const std::string commands = GENERATE("true", "false");
  const std::string network = GENERATE("true", "false");
  const std::string settings = R"({"projectFiles": ")" + project + R"(", "outsideProject": ")" + outside +
                               R"(", "storedCredentials": ")" + credentials + R"(", "commands": )" +
                               commands + R"(, "network": )" + network + "}";
  CAPTURE(settings);
  const Conversion result(settings);
  CHECK(result["extends"] == profile);
  CHECK(result["network.mode"] == (network == "true" ? "open" : "off"));
  CHECK(result["commands.mode"] == (commands == "true" ? "" : "off"));
  CHECK((result.notes == Holding{"on Linux pi keeps"}) == (outside == "write"));
  const Policy policy = resolve(result.imported.policy);
  CHECK(policy.commands.mode() == (commands == "true" ? CommandMode::raw : CommandMode::off));
  const std::map<std::string, std::string> elsewhere{
      {"off", "---"}, {"read", "r--"}, {"write", "rw-"}, {"read-write", "rwd"}};
  CHECK(rights(policy.files, "/home/u/notes/f") == elsewhere.at(outside));
  CHECK(policy.network.mode == (network == "true" ? NetworkMode::open : NetworkMode::off));
  CHECK(policy.warnings.empty());
  CHECK(rights(policy.files, "/home/u/app/src/f") == in_project);
  for (const char* path : {"/home/u/app/.worktrees/a/f", "/home/u/app/sub/x-worktrees/a"})
    CHECK(rights(policy.files, path) == (project == "write" ? "rwd" : in_project));
  CHECK(rights(policy.files, "/home/u/.aws/credentials") == (outside == "write" ? "---" : to_key));
}

TEST_CASE_METHOD(FakeAccount, "sandbox-runtime's settings decide alike imported and as they are",
                 "[import]") {
  const std::string settings = R"({"network": {"allowedDomains": ["example.com"], "deniedDomains": []},
    "filesystem": {"denyRead": ["~/private"], "allowRead": ["~/private/a"], "allowWrite": ["/out", "/out/a/b"],
                   "denyWrite": ["/out/a"]}})";
  const Policy policy =
      resolve("{}", GENERATE(false, true) ? settings : Conversion(settings).imported.policy);
  CHECK(rights(policy.files, "/out/f") == "rwd");
  for (const char* path : {"/out/a/b/f", "/home/u/private/a", "/home/u/app/f", "/home/u/.cache/f", "/tmp/f"})
    CHECK(rights(policy.files, path) == "r--");
  for (const char* path : {"/home/u/private/b", "/home/u/.ssh/id"})
    CHECK(rights(policy.files, path) == "---");
  CHECK(policy.network.mode == NetworkMode::allowlist);
  CHECK(policy.network.hosts.size() == 1);
}

TEST_CASE_METHOD(FakeAccount, "Claude Code's settings decide as they do there", "[import]") {
  const Conversion result(R"json({"permissions": {"deny": ["Read(.env)", "Edit(/docs/**)"]},
    "sandbox": {"filesystem": {"allowWrite": ["/out", "docs/api"]}}})json");
  const FileRules files = resolve(result.imported.policy).files;
  CHECK(rights(files, "/home/u/app/f") == "rwd");
  CHECK(rights(files, "/out/f") == "rwd");
  CHECK(rights(files, "/home/u/app/sub/.env") == "---");
  CHECK(rights(files, "/home/u/app/docs/api/f") == "r--");
  CHECK(protection_of(resolve(result.imported.policy), ".git/hooks/x"));
}

TEST_CASE_METHOD(FakeAccount, "tau's settings decide as they do there", "[import]") {
  const Policy policy =
      resolve(Conversion(R"({"enabled": true, "mode": "non-interactive"})").imported.policy);
  for (const char* path : {"/home/u/app/f", "/tmp/f"}) CHECK(rights(policy.files, path) == "rwd");
  for (const char* path : {"/home/u/app/.env", "/home/u/app/a.pem", "/home/u/f"})
    CHECK(rights(policy.files, path) == "r--");
  CHECK_FALSE(policy.approvals.asks());
}

TEST_CASE_METHOD(FakeAccount, "tau's allowGitCommonDir lets a work tree write its repository", "[import]") {
  disk.add_file("/home/u/main/.git/HEAD");
  disk.add_directory("/home/u/main/.git/objects");
  disk.add_file("/home/u/app/.git", "gitdir: /home/u/main/.git/worktrees/app\n");
  disk.add_file("/home/u/main/.git/worktrees/app/commondir", "../..\n");
  disk.add_file("/home/u/main/.git/worktrees/app/gitdir", "/home/u/app/.git\n");
  const Conversion result(R"({"enabled": true, "filesystem": {"allowGitCommonDir": true}})");
  CHECK(rights(resolve(result.imported.policy).files, "/home/u/main/.git/objects/ab") == "rwd");
}

TEST_CASE("pi's profile is found inside its files", "[import]") {
  const Conversion saved(R"({"version": 1, "permissions": {"subagents": {"outsideProject": "write"},
                                                           "main": {"outsideProject": "read"}}})");
  CHECK(saved["extends"] == "read-only");
  CHECK(saved.notes == Holding{"note: permissions.main"});
  CHECK(saved.notes == Holding{"narrower: network: missing"});
  const Conversion task(R"({"denyWrite": [".env"], "permissions": {"projectFiles": "read-write"}})");
  CHECK(task["filesystem.denyWrite"] == ".env");
  CHECK(task["filesystem.denyWriteWins"] == "true");
}

TEST_CASE("an unknown format or a wrong type is an error with its place", "[import]") {
  for (const char* text : {"{}", "[]", R"({"name": "x"})"})
    CHECK(error_of(text) == Holding{"s.json:1: unknown format"});
  CHECK(error_of(R"({"version": 1})") == Holding{"sbxctl policy validate"});
  CHECK(error_of(srt(R"("allowRead": "a",)")) == Holding{"s.json:2: filesystem.allowRead: must be a list"});
  CHECK(error_of(srt(R"("allowRead": [""],)")) == Holding{"filesystem.allowRead[0]: an empty path"});
  CHECK(error_of(R"({"sandbox": {"network": null}})") == Holding{"sandbox.network: must be an object"});
  CHECK(error_of(R"({"sandboxNetwork": "false"})") == Holding{"sandboxNetwork: must be true or false"});
  CHECK(error_of(R"({"storedCredentials": "write"})") == Holding{"must be one of off, read, read-write"});
}

}  // namespace sbx
