// `sbxctl setup` on files as people save them.

#include "policy/text.hpp"
#include "tests/agents/node_tools.hpp"
#include "tests/support/approver.hpp"
#include "tests/support/terminal.hpp"

namespace sbx::test {
namespace {

std::string file_of(const Sandbox& box, const std::string& agent) {
  return box.home + (agent == "claude" ? "/.claude/settings.json" : "/.codex/config.toml");
}

/// Sets up twice and takes it back. Returns the file as it was in between.
std::string check_round_trip(Sandbox& box, const std::string& agent, const std::string& text,
                             int status = 0) {
  CAPTURE(text);
  const std::string file = file_of(box, agent);
  write_file(file, text);
  write_file(box.outside + "/patched", text);
  box.prepare("sbxctl setup " + agent + " --print | awk '/^--- /{is_it = $2 == \"" + file +
              "\"} is_it' | patch --binary $OUTSIDE/patched");
  CHECK(read_file(file) == text);
  CHECK(box.ctl({"setup", agent, "--yes"}).status == status);
  std::string changed = read_file(file);
  CHECK(changed == read_file(box.outside + "/patched"));
  CHECK_THAT(box.ctl({"setup", agent, "--yes"}).out, mentions("set up already"));
  if (text.find('\r') != std::string::npos) CHECK(split(changed, '\r').size() == split(changed, '\n').size());
  CHECK(box.ctl({"setup", agent, "--remove", "--yes"}).status == 0);
  CHECK(read_file(file) == text);
  return changed;
}

TEST_CASE("setup adds Claude Code's hook and takes it back to the byte") {
  Sandbox box;
  const std::string other = R"({"matcher": "Bash", "hooks": [{"type": "command", "command": "echo ]},"}]})";
  for (const std::string& text :
       Words{"{}", "{ }\n", R"({"model":"a"})", "{\n  \"z\": 1.50,\n  \"a\": \"é\\u00e9\"\n}\n",
             "{\r\n\t\"env\": {\"hooks\": \"x\"}\r\n}\r\n",
             "{\n    \"hooks\": {\n        \"Notification\": []\n    }\n}",
             R"({"hooks": {"PreToolUse": [)" + other + "]}}",
             "{\n  \"hooks\": {\n    \"PreToolUse\": [\n      " + other + "\n    ]\n  }\n}\n"}) {
    const Json group = Json(check_round_trip(box, "claude", text))["hooks"]["PreToolUse"][0];
    CHECK_THAT(group["matcher"].text(), mentions("Bash|") && mentions("|NotebookEdit|"));
    CHECK_THAT(group["hooks"][0]["command"].text(), mentions("/sbxctl hook claude || exit 2"));
  }
  CHECK(check_round_trip(box, "claude", "\xef\xbb\xbf{\n\t\"a\": 1\n}")
            .starts_with("\xef\xbb\xbf{\n\t\"hooks\": {\n\t\t\""));
}

TEST_CASE("setup says when Claude Code would not load the hook") {
  Sandbox box;
  for (const char* text :
       {"// mine\n{ // too\n  /* } */ \"a\": 1\n}\n", R"({"a": 1,})", R"({"disableAllHooks": true})"}) {
    check_round_trip(box, "claude", text, 1);
    CHECK_THAT(box.ctl({"setup", "claude", "--yes"}).err, mentions("does not hold"));
  }
}

TEST_CASE("setup renews an old hook with its options and leaves its neighbours") {
  Sandbox box;
  const std::string file = file_of(box, "claude");
  const std::string start = R"({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"command": "mine"})";
  write_file(file, start + R"(,{"command": "/old/sbxctl hook claude --profile strict", "a": [1]}]}]}})");
  box.prepare("sbxctl setup claude --yes");
  CHECK_THAT(read_file(file), mentions("hook claude --profile strict || exit 2") && !mentions("/old/"));
  const Json groups = Json(read_file(file))["hooks"]["PreToolUse"];
  CHECK(groups[0]["hooks"][0]["a"].dump() == "[1]");
  CHECK(groups[1]["matcher"].text() == "Bash");
  box.prepare("sbxctl setup claude --remove --yes");
  CHECK(read_file(file) == start + "]}]}}");
}

std::string settings_with(const std::string& command, const std::string& keys,
                          const std::string& matcher = "*") {
  return R"({"hooks": {"PreToolUse": [{"hooks": []}, {"mine": 1, "matcher": ")" + matcher +
         R"(", "hooks": [{"type": "command", "command": )" + to_wire(command) + keys + "}]}]}}";
}

TEST_CASE("setup renews Claude Code's hook in place") {
  Sandbox box;
  const std::string file = file_of(box, "claude");
  box.prepare("sbxctl setup claude --yes");
  const Json fresh = Json(read_file(file))["hooks"]["PreToolUse"][0];
  const std::string program = split(fresh["hooks"][0]["command"].text(), ' ').front();
  const std::string keys = R"(, "timeout": 3600, "statusMessage": "x", "onFailure": "block")";
  const std::string rest = " hook claude --timeout 3500 || exit 2";
  for (const std::string prefix : {"", "A=b ", R"x(env A='b "c' D="$(echo "e's f")" G=h\ i )x", "true;"}) {
    for (const char* old : {"sbxctl", R"('/o l'\''d/sbxctl')", R"("$HOME/o ld/sbxctl")"}) {
      write_file(file, settings_with(std::string(prefix).append(old).append(rest), keys, "Bash"));
      box.prepare("sbxctl setup claude --yes");
      const Json wanted(
          settings_with(std::string(prefix).append(program).append(rest), keys, fresh["matcher"].text()));
      const Json hooks = Json(read_file(file))["hooks"];
      CHECK(hooks["PreToolUse"].dump() == wanted["hooks"]["PreToolUse"].dump());
      CHECK(hooks["PostToolUse"][0]["hooks"][0]["command"].text() ==
            std::string(prefix).append(program).append(" hook claude --timeout 3500 --event after"));
      CHECK_THAT(box.ctl({"setup", "claude"}).out, mentions("set up already"));
    }
  }
  write_file(file, settings_with("sh -c 'sbxctl hook claude'", ""));
  CHECK_THAT(box.ctl({"setup", "claude", "--yes"}).err, mentions("inside quotes"));
  CHECK(read_file(file) == settings_with("sh -c 'sbxctl hook claude'", ""));
}

TEST_CASE("setup keeps a key that lets calls go past the hook and says so") {
  const auto [options, keys, status] =
      GENERATE(table<std::string, std::string, int>({{"", R"(, "timeout": 30)", 1},
                                                     {" --timeout 25", R"(, "timeout": 30)", 0},
                                                     {"", R"(, "async": true)", 1},
                                                     {"", R"(, "async": false)", 0},
                                                     {"", R"(, "once": true)", 1},
                                                     {"", R"(, "args": [])", 1},
                                                     {"", R"(, "onFailure": "continue")", 1},
                                                     {"", R"(, "if": "Bash")", 1}}));
  Sandbox box;
  write_file(file_of(box, "claude"), settings_with("sbxctl hook claude" + options, keys));
  CHECK(box.ctl({"setup", "claude", "--yes"}).status == status);
  CHECK_THAT(read_file(file_of(box, "claude")), mentions(keys));
}

TEST_CASE("setup gives Codex the server and turns its shell off and takes both back to the byte") {
  Sandbox box;
  if (!use_node(box)) return;
  for (const char* text :
       {"# mine\nmodel = \"a\" # why\n", "model = \"a\"",
        "\xef\xbb\xbfmodel = \"a\"\r\n\r\n[features]\r\napps = false\r\n",
        "[features] # x\nshell_tool = true # mine\n\n[mcp_servers.other]\ncommand = \"other\"\n",
        "[features]\nshell_tool = false\n", "[ \"features\" ]", "features.apps = false\n[tui]\n",
        "features.shell_tool=true", "[features.multi_agent_v2]\nenabled = false\n",
        "developer_instructions = '''\n[features]\nshell_tool = true # sbx setup\n'''\n"}) {
    write_file(file_of(box, "codex"), check_round_trip(box, "codex", text));
    CAPTURE(text);
    CHECK(box.bare("codex features list | grep '^shell_tool .* false$'").status == 0);
    CHECK(box.bare("codex mcp get sbx --json").json()["transport"]["args"].dump() == R"(["mcp"])");
  }
}

TEST_CASE("setup has Codex pass on each variable that moves a credential, beside the user's own",
          "[promise-8]") {
  Sandbox box;
  const std::string file = file_of(box, "codex");
  box.prepare("sbxctl setup codex --yes; sed -i 's/^env_vars = .*]/env_vars = [\"MINE\"]/' " + file);
  REQUIRE_THAT(read_file(file), !mentions("GNUPGHOME"));
  CHECK(box.ctl({"setup", "codex", "--yes"}).status == 0);
  CHECK_THAT(read_file(file),
             mentions(R"(env_vars = ["MINE", )") && mentions("GNUPGHOME") && mentions("NETRC"));
}

TEST_CASE("setup shows no token that stands beside its change", "[promise-8]") {
  Sandbox box;
  const std::string token = "Zq7Lm2Xc9Vb4Nt8Rk3Yh6Wd1";
  const std::string file = file_of(box, "claude");
  write_file(file, "{\n  \"env\": {\n    \"ANTHROPIC_AUTH_TOKEN\": \"" + token + "\"\n  }\n}\n");
  for (const char* option : {"--json", "--yes"})
    CHECK_THAT(box.ctl({"setup", "claude", option}).out,
               mentions("ANTHROPIC_AUTH_TOKEN") && !mentions(token));
  CHECK_THAT(read_file(file), mentions(token) && mentions("SHELL_PREFIX"));
}

TEST_CASE("setup finds what a profile of Codex's turns on again") {
  Sandbox box;
  write_file(box.home + "/.codex/fast.config.toml", "model = \"a\"\n");
  CHECK(box.ctl({"setup", "codex", "--yes"}).status == 0);
  write_file(box.home + "/.codex/fast.config.toml", "[features]\nshell_tool = true\n");
  const Finished ran = box.ctl({"setup", "codex", "--yes"});
  CHECK(ran.status == 1);
  CHECK_THAT(ran.err, mentions("fast.config.toml has features.shell_tool"));
}

TEST_CASE("setup with no name changes each agent that is there, and takes all of it back") {
  Sandbox box;
  CHECK(box.ctl({"setup"}).status == 1);
  box.prepare(R"(cd; mkdir -p .copilot .config/opencode .gemini .cursor .claude
    printf '// mine\r\n{"ui": {}}' > .gemini/settings.json; echo '{"env": {"CLAUDE_CODE_SHELL_PREFIX": "mine"}}' > .claude/settings.json
    echo '{"version": 1, "hooks": {"preToolUse": [{"command": "mine"}]}}' > .cursor/hooks.json)");
  const std::string files = "cd; find .c[luo]* .gemini -type f | sort | xargs tail -v";
  const std::string before = box.bare(files).out;
  CHECK(box.ctl({"setup", "--yes"}).status == 0);
  CHECK(box.bare("grep -rl sbxctl ~/.c[luo]* ~/.gemini | wc -l").out == "6\n");
  CHECK_THAT(read_file(box.home + "/.cursor/hooks.json"), mentions(R"("failClosed": true)"));
  CHECK(Json(read_file(box.home + "/.claude/settings.json"))["env"]["CLAUDE_CODE_SHELL_PREFIX"].text() ==
        "mine");
  CHECK(box.ctl({"setup", "--remove", "--yes"}).status == 0);
  CHECK(box.bare(files).out == before);
}

TEST_CASE("setup's removal keeps what Codex has written since") {
  Sandbox box;
  if (!use_node(box)) return;
  box.prepare(R"(sbxctl setup codex --yes; codex features disable apps; codex mcp add other -- other
                 printf '[mcp_servers.sbx.tools.run]\napproval_mode = "approve"\n' >> ~/.codex/config.toml
                 sbxctl setup codex --remove --yes)");
  CHECK(box.bare("codex features list | grep -cE '^(shell_tool .* true|apps .* false)$'").out == "2\n");
  CHECK(column(box.bare("codex mcp list --json").json().items(), "name") == Words{"other"});
}

TEST_CASE("setup leaves a file untouched that it cannot read or safely change") {
  const auto [agent, text, said] = GENERATE(table<std::string, std::string, std::string>({
      {"claude", "{\"a\": ", "ends early"},
      {"claude", "[]", "settings.json:1"},
      {"claude", R"({"hooks": []})", "hooks"},
      {"claude", R"({"hooks": {"PreToolUse": {}}})", "PreToolUse"},
      {"claude", R"({"a": 1, "a": 2})", "duplicate"},
      {"claude", std::string("\xff\xfe{\0}\0", 6), "UTF-8"},
      {"codex", "a = 1\nb = \n", "config.toml:2: not valid TOML"},
      {"codex", "features = { apps = false }\n", "inline table"},
      {"codex", "features = 1\n", "features"},
      {"codex", "[mcp_servers.sbx]\ncommand = \"mine\"\n", "not written by sbx"},
  }));
  Sandbox box;
  write_file(file_of(box, agent), text);
  const Finished ran = box.ctl({"setup", agent, "--yes"});
  CHECK(ran.status == 2);
  CHECK_THAT(ran.err, mentions(said));
  CHECK(read_file(file_of(box, agent)) == text);
}

TEST_CASE("setup keeps a file's link and mode and respects the mode") {
  Sandbox box;
  box.prepare("mkdir ~/.claude; echo '{}' > $OUTSIDE/real; ln -s $OUTSIDE/real ~/.claude/settings.json");
  for (const std::string mode : {"000", "444"})
    CHECK(box.bare("chmod " + mode + " $OUTSIDE/real; sbxctl setup claude --yes").status == 2);
  CHECK(read_file(box.outside + "/real") == "{}\n");
  box.prepare("chmod 664 $OUTSIDE/real; sbxctl setup claude --yes; test -L ~/.claude/settings.json");
  CHECK(box.bare("grep -q 'hook claude' $OUTSIDE/real && stat -c %a $OUTSIDE/real").out == "664\n");
}

TEST_CASE("setup writes where the agent's variable says and leaves no file behind") {
  const auto [agent, name, file] = GENERATE(table<std::string, std::string, std::string>(
      {{"claude", "CLAUDE_CONFIG_DIR", "settings.json"},
       {"codex", "CODEX_HOME", "config.toml"},
       {"pi", "PI_CODING_AGENT_DIR", "extensions/sbx/typescript/src/index.ts"}}));
  Sandbox box;
  box.environment[name] = box.outside + "/new";
  const Finished unasked = box.ctl({"setup", agent});
  CHECK(unasked.status == 1);
  CHECK_THAT(unasked.out + unasked.err, mentions(file) && mentions("--yes"));
  CHECK_FALSE(exists(box.outside + "/new"));
  CHECK_THAT(box.ctl({"setup", agent, "--yes"}).out, mentions("sbxctl top"));
  CHECK(exists(box.outside + "/new/" + file));
  CHECK(administer(box, {"setup", agent})["changes"].size() == 0);
  CHECK(administer(box, {"setup", agent, "--remove", "--yes"})["written"].flag());
  CHECK(box.bare("find $OUTSIDE/new -type f -o -name sbx").out.empty());
  CHECK_THAT(box.ctl({"setup", agent, "--remove"}).out, mentions("nothing to take back"));
}

TEST_CASE("setup renews pi's extension and touches no file of the user's") {
  Sandbox box;
  const std::string folder = box.home + "/.pi/agent/extensions/sbx";
  write_file(folder + "/index.ts", "mine");
  CHECK_THAT(box.ctl({"setup", "pi", "--yes"}).err, mentions("not written by sbx"));
  box.prepare("cd " + folder +
              "; rm index.ts; sbxctl setup pi --yes; touch notes pi/old.ts; : > pi/index.ts");
  CHECK(administer(box, {"setup", "pi", "--yes"})["changes"].size() == 2);
  CHECK_FALSE(exists(folder + "/pi/old.ts"));
  CHECK(box.bare("sbxctl setup pi --remove --yes > /dev/null; ls " + folder).out == "notes\n");
}

TEST_CASE("setup asks on a terminal and does not overwrite what was saved meanwhile") {
  const auto [answer, meanwhile, status] =
      GENERATE(table<std::string, bool, int>({{"y\n", false, 0}, {"\n", false, 1}, {"y\n", true, 2}}));
  Sandbox box;
  const std::string file = file_of(box, "codex");
  write_file(file, "# \u202e\n");
  Terminal terminal;
  Child setup = terminal.start(box, "sbxctl setup codex");
  CHECK_THAT(terminal.read_until("[y/N]"), mentions("+[mcp_servers.sbx]") && !mentions("\u202e"));
  if (meanwhile) write_file(file, "# saved\n");
  terminal.type(answer);
  CHECK(setup.finish().status == status);
  CHECK((read_file(file).find("mcp_servers") != std::string::npos) == (status == 0));
}

TEST_CASE("setup offers the dialog unless an approver is attached") {
  Sandbox box;
  box.environment["DISPLAY"] = ":none";
  CHECK_THAT(box.ctl({"setup", "claude", "--yes"}).out, mentions("approvals.dialog"));
  CHECK_FALSE(exists(box.home + "/.config/sbx/policy.json"));
  box.prepare("mkdir -p ~/.config/sbx; chmod 755 ~/.config/sbx");
  Terminal terminal;
  Child setup = terminal.start(box, "sbxctl setup claude");
  terminal.read_until("answer? [y/N]");
  terminal.type("y\n");
  CHECK(setup.finish().status == 0);
  CHECK_THAT(box.ctl({"policy", "show"}).out, mentions("approvals.dialog"));
  const Approver approver(box);
  CHECK_THAT(box.ctl({"setup", "claude"}).out, !mentions("approvals.dialog"));
}

TEST_CASE("the real Codex runs commands only through what setup wrote") {
  Sandbox box;
  if (!use_node(box)) return;
  const std::string task = "node $TREE/tests/agents/scripts/codex-driver.js 'touch made ~/x' " +
                           std::string(GENERATE("", "--model script"));
  CHECK_THAT(box.bare(task).out, mentions("exec_command"));
  box.prepare("sbxctl setup codex --yes");
  box.daemon();
  CHECK_THAT(box.bare(task).out, mentions("approval"));
  CHECK_FALSE(exists(box.workspace + "/made"));
  box.prepare(R"(echo 'default_tools_approval_mode = "approve"' >> ~/.codex/config.toml)");
  CHECK_THAT(box.bare(task).out, mentions("sbxctl allow write") && !mentions("exec_command"));
  CHECK(exists(box.workspace + "/made"));
  CHECK_FALSE(exists(box.home + "/x"));
  // It found the user's daemon.
  CHECK(column(ledger(box, {"--type", "refusal"}), "target") == Words{box.home + "/x"});
}

TEST_CASE("the real pi loads what setup wrote") {
  Sandbox box;
  if (!use_node(box)) return;
  box.prepare(R"(sbxctl setup pi --yes; cd ~/.pi/agent/extensions/sbx
                 for file in pi/*.ts typescript/src/*.ts; do cmp $file $TREE/client/$file || exit; done)");
  write_file(box.home + "/.config/sbx/policy.json", R"({"approvals": {"mode": "non-interactive"}})");
  Child pi =
      box.start_bare("PI_OFFLINE=1 PI_SKIP_VERSION_CHECK=1 PI_TELEMETRY=0 exec pi --no-session --mode rpc");
  pi.write_line(R"({"type": "bash", "command": "touch made $OUTSIDE/x"})");
  std::string line;
  while (line.find(R"("type":"response")") == std::string::npos) line = pi.read_line();
  pi.finish();
  CHECK_THAT(line, mentions("write " + box.outside + "/x"));
  CHECK(exists(box.workspace + "/made"));
  CHECK_FALSE(exists(box.outside + "/x"));
}

}  // namespace
}  // namespace sbx::test
