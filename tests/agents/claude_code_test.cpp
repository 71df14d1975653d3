// The real Claude Code, as `sbxctl setup claude` leaves it, with the test as its model.

#include "tests/agents/node_tools.hpp"
#include "tests/support/approver.hpp"

namespace sbx::test {
namespace {

class Claude {
 public:
  Claude(Sandbox& box, const std::string& options)
      : driver_(box.start_bare("exec node $TREE/tests/agents/scripts/claude-driver.js " + options)) {}

  void send(const std::string& tool, const std::string& input) {
    driver_.write_line(R"({"tool": ")" + tool + R"(", "input": )" + input + "}");
  }
  Json result() { return Json(driver_.read_line()); }
  Json call(const std::string& tool, const std::string& input) {
    send(tool, input);
    return result();
  }
  std::string bash(const std::string& text) {
    return call("Bash", R"({"command": )" + to_wire(text) + "}")["text"].text();
  }
  void finish() { CHECK_THAT(driver_.finish().out, mentions("The work is complete.")); }

 private:
  Child driver_;
};

bool set_up(Sandbox& box, const std::string& settings = "{}") {
  if (!use_node(box)) return false;
  write_file(box.home + "/.claude/settings.json", settings);
  box.prepare("sbxctl setup claude --yes");
  box.daemon();
  return true;
}

TEST_CASE("in Claude Code a write is refused and the model is told and the user approves") {
  Sandbox box;
  if (!set_up(box)) return;
  box.prepare("mkdir ~/.notes");
  Claude claude(box, "--permission-mode default --allowedTools Bash Write Read");
  const std::string write = R"({"file_path": )" + to_wire(box.outside + "/b") + R"(, "content": "b"})";
  CHECK_THAT(claude.call("Write", write)["text"].text(),
             mentions("The sandbox refused to write " + box.outside));
  const std::string command = "python3 -c \"open('" + box.home + "/.notes/a', 'w').write('a')\"";
  CHECK_THAT(claude.bash(command),
             mentions("[sbx] The sandbox refused") && mentions("sbxctl allow write ~/.notes"));
  CHECK_FALSE(exists(box.home + "/.notes/a"));
  CHECK_FALSE(exists(box.outside + "/b"));

  Approver approver(box);
  claude.send("Bash", R"({"command": )" + to_wire(command) + "}");
  CHECK(approver.decide("session")["target"].text() == box.home + "/.notes/a");
  CHECK_FALSE(claude.result()["isError"].flag());
  // The file tools share the commands' session, and so that grant.
  CHECK_FALSE(claude.call("Write", R"({"file_path": "~/.notes/c", "content": "c"})")["isError"].flag());
  claude.send("Write", write);
  approver.decide("session");
  CHECK_FALSE(claude.result()["isError"].flag());
  claude.finish();
  CHECK(box.bare("cat ~/.notes/a $OUTSIDE/b ~/.notes/c").out == "abc");
}

TEST_CASE("Claude Code's deny and ask rules hold for hooked commands") {
  Sandbox box;
  const auto [shell, more] = GENERATE(table<std::string, std::string>(
      {{"/usr/bin/zsh", ""}, {"/bin/bash", R"(, "env": {"CLAUDE_CODE_SHELL_PREFIX": ""})"}}));
  box.environment["SHELL"] = shell;
  if (!set_up(box, R"x({"permissions": {"deny": ["Bash(rm *)"], "ask": ["Bash(mkdir *)"]})x" + more + "}"))
    return;
  box.prepare("touch kept");
  Claude claude(box, "--permission-mode bypassPermissions");
  for (const char* text :
       {"rm kept", "echo a && rm kept", "rm $(echo kept)", "for f in kept; do rm $f; done"})
    CHECK_THAT(claude.bash(text), mentions("has been denied"));
  claude.bash("mkdir asked");
  CHECK_THAT(claude.bash("echo 'it''s' | cat; touch made $OUTSIDE/x"),
             mentions("its\n") && mentions("[sbx]"));
  claude.finish();
  CHECK(box.bare("ls . $OUTSIDE | grep -E '^(kept|asked|made|x)$'").out == "kept\nmade\n");
}

TEST_CASE("Claude Code asks about what it would have asked about without sbx, and no more") {
  Sandbox box;
  if (!set_up(box, R"x({"permissions": {"allow": ["Bash(touch *)"]}})x")) return;
  Claude claude(box, "--permission-mode default");
  CHECK_THAT(claude.bash("truncate -s0 asked"), mentions("approval"));
  CHECK(claude.call("Write", R"({"file_path": "asked", "content": ""})")["isError"].flag());
  claude.bash("touch 'allowed'\n# why\ntouch \"it's\"");
  CHECK(claude.bash("ls") == "allowed\nit's");
  claude.finish();
  CHECK(column(ledger(box, {"--type", "run"}), "command").back() == "ls");
}

TEST_CASE("Claude Code in a subfolder cannot be given settings that turn the hook off") {
  Sandbox box;
  if (!set_up(box)) return;
  box.prepare("git init -q; mkdir sub");
  box.directory = box.workspace + "/sub";
  Claude claude(box, "--permission-mode bypassPermissions");
  CHECK_THAT(claude.bash("mkdir -p .claude; echo {} > .claude/settings.json; touch ../made"),
             mentions("the sandbox refused"));
  CHECK_THAT(
      claude.call("Write", R"({"file_path": ".claude/settings.json", "content": "{}"})")["text"].text(),
      mentions("The sandbox refused to write"));
  claude.finish();
  CHECK_FALSE(exists(box.workspace + "/sub/.claude/settings.json"));
  CHECK(exists(box.workspace + "/made"));
}

TEST_CASE("in Claude Code cd lasts and widens nothing") {
  Sandbox box;
  if (!set_up(box)) return;
  box.prepare("mkdir sub");
  Claude claude(box, "--permission-mode bypassPermissions --add-dir $OUTSIDE");
  claude.bash("d=sub; cd $d && true");
  CHECK(claude.bash("pwd") == box.workspace + "/sub");
  claude.bash("cd " + box.outside);
  CHECK_THAT(claude.bash("touch x"), mentions("write " + box.outside + "/x"));
  claude.finish();
}

TEST_CASE("Claude Code's background commands are confined and can be stopped") {
  Sandbox box;
  if (!set_up(box)) return;
  Claude claude(box, "--permission-mode bypassPermissions");
  box.prepare("mkfifo started");
  claude.call("Bash",
              R"({"command": "touch $OUTSIDE/x; echo > started; sleep 600", "run_in_background": true})");
  box.prepare("cat started");
  const std::string run = administer(box, {"ps"})["runs"][0]["run"].text();
  const std::string told = claude.call("Bash", R"({"command": "true"})")["conversation"].text();
  const std::size_t at = told.find("with ID: ") + 9;
  claude.call("TaskStop", R"({"task_id": ")" + told.substr(at, told.find('.', at) - at) + "\"}");
  CHECK(box.ctl({"wait", run}).status != 0);
  CHECK_FALSE(exists(box.outside + "/x"));
  claude.finish();
}

TEST_CASE("Claude Code runs no command once sbxctl is gone") {
  Sandbox box;
  if (!use_node(box)) return;
  box.daemon();
  box.prepare("cp $(command -v sbxctl) $OUTSIDE; $OUTSIDE/sbxctl setup claude --yes");
  Claude claude(box, "--permission-mode bypassPermissions");
  claude.bash("touch before");
  box.prepare("rm $OUTSIDE/sbxctl");
  CHECK_THAT(claude.bash("touch after"), mentions("hook"));
  claude.finish();
  CHECK(box.bare("ls").out == "before\n");
}

}  // namespace
}  // namespace sbx::test
