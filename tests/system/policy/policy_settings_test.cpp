#include <array>
#include <random>

#include "policy/text.hpp"
#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

TEST_CASE("allowDevices opens a device with its ioctls, and no other", "[promise-2][promise-3]") {
  const std::string profile = GENERATE("workspace", "strict");
  Sandbox box;
  Child owner = box.start_bare(act("[print(os.ttyname(os.openpty()[1])) for _ in range(2)]; hold()"));
  const std::string named = owner.read_line();
  const std::string other = owner.read_line();
  const auto ask_size = [](const std::string& device) {
    return "import termios; fcntl.ioctl(os.open('" + device +
           "', O_RDWR | os.O_NOCTTY), termios.TIOCGWINSZ, bytes(8))";
  };
  const Words plain{"--profile", profile};
  const Words options = plain + box.policy(R"({"filesystem": {"allowDevices": [")" + named + R"("]}})");
  check_allowed(box, ask_size(named), options);
  check_refused(box, ask_size(named), "EACCES", plain);
  check_refused(box, ask_size(other), "EACCES", options);
  owner.finish();
}

TEST_CASE("env.allow, env.deny and env.set shape the environment") {
  Sandbox box;
  for (const char* name : {"DEPLOY_TOKEN", "OTHER_TOKEN", "BOTH_TOKEN", "APP_COLOUR", "MODE", "SHAPE"})
    box.environment[name] = "given";
  const std::string show =
      "echo ${DEPLOY_TOKEN-no} ${OTHER_TOKEN-no} ${BOTH_TOKEN-no} ${APP_COLOUR-no} $MODE $SHAPE "
      "${NEW_KEY-no} | sed -E 's/\\b[a-z]{5}\\b/<&>/g; s/<given>/given/g; s/<[a-z]+>/other/g'";
  CHECK(box.run(show).out == "other other other given given given no\n");
  CHECK(box.run(show, box.policy(R"({"env": {"allow": ["DEPLOY_TOKEN", "BOTH_TOKEN"],
      "deny": ["APP_*", "BOTH_TOKEN"], "set": {"MODE": "set", "NEW_KEY": "new"}}})"))
            .out == "given other no no set given new\n");
}

TEST_CASE("a settings file of sandbox-runtime keeps its meaning", "[promise-2]") {
  const std::string call = GENERATE("open('out/kept/inner/new', 'w')", "open('new', 'w')",
                                    "open(HOME + '/.cache/new', 'w')", "os.open('/tmp', O_TMPFILE | O_RDWR)");
  Sandbox box;
  box.prepare("mkdir -p out/kept/inner ~/.cache; touch ~/.vault-token");
  const std::string keys = R"("network": {"allowedDomains": [], "deniedDomains": []}, "filesystem":
      {"denyRead": [], "allowWrite": ["out", "out/kept/inner"], "denyWrite": ["out/kept"]}})";
  const Words foreign = box.policy("{" + keys);
  check_allowed(box, call, box.policy(R"({"version": 1, )" + keys));
  check_allowed(box, "open('out/new', 'w')", foreign);
  check_refused(box, call, "EACCES", foreign);
  check_refused(box, "open(HOME + '/.vault-token')", "EACCES", foreign);
}

TEST_CASE("policy validate warns of rules that name nothing or can never win") {
  Sandbox box;
  box.prepare("mkdir both kept");
  const auto warnings = [&](const std::string& rules) {
    const Json answer =
        administer(box, Words{"policy", "validate"} + box.policy(R"({"filesystem": {)" + rules + "}}"));
    CHECK(answer["valid"].flag());
    return answer["warnings"].dump();
  };
  CHECK(warnings(R"("denyWrite": ["kept", "**/*.pem"], "allowWrite": ["$OUTSIDE"])") == "[]");
  CHECK_THAT(warnings(R"("denyRead": ["secerts"])"), mentions(box.workspace + "/secerts does not exist"));
  CHECK_THAT(warnings(R"("allowWrite": ["both"], "denyWrite": ["both"])"),
             mentions("allowWrite " + box.workspace + "/both can never win"));
  CHECK_THAT(warnings(R"("allowRead": ["~/.local/state/sbx"])"),
             mentions("can never win") && mentions("locked"));
}

TEST_CASE("check names the rule that won and those that it beat", "[promise-4]") {
  Sandbox box;
  const Words options = box.policy(R"({"filesystem": {"denyWrite": ["a"], "allowWrite": ["a/b"]}})");
  const std::string allow = "allowWrite " + box.workspace + "/a/b (" + options.back();
  const std::string deny = "denyWrite " + box.workspace + "/a (" + options.back();
  const Json inner = administer(box, Words{"check", "write", "a/b/file"} + options);
  CHECK_THAT(inner["rule"].text(), mentions(allow));
  CHECK_THAT(inner["beaten"].dump(), mentions(deny) && !mentions(allow));
  const Finished outer = box.ctl(Words{"check", "write", "a/file"} + options);
  CHECK(outer.status == 1);
  CHECK_THAT(outer.out,
             mentions("rule: " + deny) && mentions("over: allowWrite " + box.workspace + " (profile"));
}

/// Paths and policies over one small tree, so that rules often meet.
class Dice {
 public:
  // NOLINTNEXTLINE(*-random-generator-seed,cert-msc32-c,cert-msc51-cpp): a failure must repeat
  explicit Dice(unsigned seed) : engine_(seed) {}

  std::string pick(const Words& choices) { return choices.at(engine_() % choices.size()); }
  std::string file() { return folder() + pick({"/x.txt", "/y.key"}); }
  std::string policy() {
    Words lists;
    for (const std::string& key :
         Words{"allowRead", "denyRead", "allowWrite", "denyWrite", "allowDelete", "denyDelete"}) {
      Words patterns;
      for (auto left = engine_() % 3; left > 0; --left) patterns.push_back('"' + pattern() + '"');
      lists.push_back('"' + key + "\": [" + join(patterns, ", ") + "]");
    }
    return R"({"filesystem": {)" + join(lists, ", ") + "}}";
  }

 private:
  std::string folder() {
    const std::string tree = pick({"tree", "../outside"});
    return tree + pick({"", "/a", "/b", "/a/a", "/a/b", "/b/a", "/b/b"});
  }
  std::string pattern() {
    const std::string start = folder();
    return start + pick({"", "", "", "/x.txt", "/*.key", "/**/*.key", "/*/y.key", "/**/b"});
  }

  std::mt19937 engine_;
};

TEST_CASE("check foretells what really happens, on random policies and paths", "[promise-2][promise-4]") {
  const unsigned seed = GENERATE(range(1U, 13U));
  Dice dice(seed);
  Sandbox box;
  box.prepare(
      "mkdir -p {tree,../outside}/{a,b}/{a,b}; touch {tree,../outside}/{.,{a,b}/{.,a,b}}/{x.txt,y.key}");
  const std::string policy = dice.policy();
  const Words session = open_session(box, "dice", box.policy(policy));
  const auto attempts = std::to_array<std::pair<std::string, std::string>>(
      {{"read", "cat "}, {"write", ": >> "}, {"delete", "unlink "}});
  for (int turn = 0; turn < 8; ++turn) {
    const std::string file = dice.file();
    for (const auto& [operation, command] : attempts) {
      const Finished foretold = box.ctl(Words{"check", operation, file} + session);
      const Finished ran = box.run(command + file, session);
      CAPTURE(seed, policy, foretold.out, ran.err);
      CHECK(ran.status == foretold.status);
      CHECK(ran.verdict() == (foretold.status == 0 ? "clean" : "denied"));
    }
    write_file(box.workspace + "/" + file, "");
  }
}

}  // namespace
}  // namespace sbx::test
