// The real programs inside the sandbox. Their network is off, so they reach only a model inside the same run.

#include "policy/text.hpp"
#include "tests/agents/node_tools.hpp"
#include "tests/support/terminal.hpp"

namespace sbx::test {
namespace {

Words offline(Sandbox& box, const std::string& agent) {
  return Words{"--profile", agent} + box.policy(R"({"network": {"mode": "off"}})");
}

TEST_CASE("each agent starts on a terminal inside, as far as it goes without an account", "[agents]") {
  using Start = std::array<std::string, 3>;
  const auto [agent, program, sign] = GENERATE(
      Start{"claude", "claude", "Anthropic"}, Start{"pi", "pi", "/login"}, Start{"codex", "codex", "ChatGPT"},
      Start{"codex", "env CODEX_API_KEY=made-up codex exec go", "danger-full-access"});
  CAPTURE(program);
  Sandbox box;
  if (!use_node(box)) return;
  box.environment["TERM"] = "xterm-256color";
  Terminal terminal;
  terminal.resize(40, 120);
  const Child run =
      terminal.start(box, "sbxctl run --tty " + shell_line(offline(box, agent)) + " -- " + program);
  CHECK_NOTHROW(terminal.read_until(sign));
}

TEST_CASE("an agent's data lasts, and only its profile reaches it", "[agents][promise-2]") {
  using Names = std::array<std::string, 4>;
  const auto [agent, variable, key, host] =
      GENERATE(Names{"claude", "CLAUDE_CONFIG_DIR", "ANTHROPIC_API_KEY", "api.anthropic.com:443"},
               Names{"codex", "CODEX_HOME", "OPENAI_API_KEY", "api.openai.com:443"},
               Names{"pi", "PI_CODING_AGENT_DIR", "GEMINI_API_KEY", "generativelanguage.googleapis.com:443"});
  Sandbox box;
  const Words profile{"--profile", agent};
  box.environment.insert({{variable, box.home + "/own"}, {key, "made-up"}});
  box.prepare("mkdir ~/own");
  const std::string data = box.home + "/.local/share/sbx/agents/" + agent;
  CHECK(box.run("test $" + key + " != made-up && echo made-up > $" + variable + "/login", profile).status ==
        0);
  CHECK(box.ctl(Words{"check", "credential", "POST " + host + "/v1"} + profile).status == 0);
  box.ctl({"shutdown"});
  CHECK(box.run("cat " + data + "/login", profile + Words{"--workspace", box.outside}).out == "made-up\n");
  check_refused(box, "open('" + data + "/login')", "EACCES", {"--profile", agent == "pi" ? "codex" : "pi"});
  check_refused(box, "open(HOME + '/own/planted', 'w')", "EACCES", profile);
  CHECK(box.ctl(Words{"check", "host", host} + profile).status == 0);
  CHECK(box.ctl({"check", "host", host}).status == 1);
}

TEST_CASE("no first file of an agent is written through a link, or over a change", "[agents][promise-2]") {
  Sandbox box;
  const Words profile{"--profile", "codex"};
  CHECK(box.run("grep -c danger-full-access $CODEX_HOME/config.toml", profile).out == "1\n");
  box.run("echo mine > $CODEX_HOME/config.toml", profile);
  CHECK(box.run("cd $CODEX_HOME; cat config.toml; ln -sf $OUTSIDE/planted config.toml", profile).out ==
        "mine\n");
  CHECK(box.run("true", profile).status == 0);
  CHECK_FALSE(exists(box.outside + "/planted"));
}

TEST_CASE("a user's profile with an agent's name keeps its meaning, and may extend the built-in one",
          "[agents][promise-1]") {
  Sandbox box;
  const auto allows = [&](const std::string& text, const Words& access) {
    write_file(box.home + "/.config/sbx/profiles/claude.json", text);
    return box.ctl(Words{"check"} + access + Words{"--profile", "claude"}).status == 0;
  };
  const Words host{"host", "api.anthropic.com:443"};
  CHECK_FALSE(allows(R"({"extends": "read-only"})", {"write", "file"}));
  CHECK_FALSE(allows("{}", host));
  CHECK(allows(R"({"extends": "claude"})", host));
}

}  // namespace
}  // namespace sbx::test
