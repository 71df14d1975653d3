// `sbxctl hook claude` on the input that Claude Code documents.

#include <algorithm>
#include <cctype>
#include <csignal>

#include "policy/text.hpp"

#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

struct Hook {
  Hook() { box.environment["CLAUDE_PROJECT_DIR"] = box.workspace; }

  [[nodiscard]] std::string event(const std::string& tool, const std::string& input) const {
    return R"({"session_id": "s", "permission_mode": "default", "hook_event_name": "PreToolUse", "cwd": )" +
           to_wire(cwd) + R"(, "tool_name": ")" + tool + R"(", "tool_input": )" + input + "}";
  }
  Finished call(const std::string& tool, const std::string& input, const Words& options = {}) {
    return box.start_ctl(Words{"hook", "claude"} + options).finish(event(tool, input));
  }
  Finished touch(const std::string& tool, const std::string& field, const std::string& path) {
    return call(tool, R"({"pattern": "*", ")" + field + "\": " + to_wire(path) + "}");
  }
  Json rewrite(const std::string& text, const Words& options = {}) {
    return call("Bash", R"({"command": )" + to_wire(text) + "}", options).json()["hookSpecificOutput"];
  }
  /// As Claude Code's shell runs it.
  Finished run(const std::string& text, const std::string& shell = "bash", const Words& options = {}) {
    write_file(box.outside + "/command", rewrite(text, options)["updatedInput"]["command"].text());
    return box.bare(shell + R"x( -c 'exit() { :; }; eval "$(cat "$OUTSIDE/command")"')x");
  }

  Sandbox box;
  std::string cwd = box.workspace;
};

void check_blocked(const Finished& ran, const std::string& said) {
  CHECK(ran.status == 2);
  CHECK(ran.out.empty());
  CHECK_THAT(ran.err, mentions("[sbx] ") && mentions(said));
}

void check_undecided(const Finished& ran) {
  CHECK(ran.status == 0);
  CHECK(ran.out.empty());
  CHECK(ran.err.empty());
}

TEST_CASE_METHOD(Hook, "the hook keeps a call's other fields and decides nothing") {
  const std::string tool = GENERATE("Bash", "Monitor");
  const Json output =
      call(tool, R"({"command": "ls", "timeout": 5000, "run_in_background": true, "new": [1]})")
          .json()["hookSpecificOutput"];
  CHECK(output["hookEventName"].text() == "PreToolUse");
  CHECK_FALSE(output.has("permissionDecision"));
  const Json input = output["updatedInput"];
  CHECK_THAT(input["command"].text(), mentions("sbxctl run --workspace " + box.workspace + " -c 'ls'\n"));
  CHECK(input["timeout"].integer() == 5000);
  CHECK(input["run_in_background"].flag());
  CHECK(input["new"].dump() == "[1]");
  check_undecided(call("WebSearch", R"({"query": "x"})"));
}

TEST_CASE_METHOD(Hook, "a hooked command keeps its text and its status and runs once") {
  const std::string shell = GENERATE("bash", "zsh");
  std::string odd = "'' \"$x\" `y` \\ ! é \u202e \U0001F600 ";
  for (char code = 1; code < 32; ++code) odd += code;
  const std::string text =
      "printf %s \"$BASH_EXECUTION_STRING\"; echo >> count; exit 7\n: <<'END'\n" + odd + "\nEND";
  const Finished ran = run(text, shell);
  CHECK(ran.out == text);
  CHECK(ran.status == 7);
  CHECK(read_file(box.workspace + "/count") == "\n");
}

TEST_CASE_METHOD(Hook, "no text of a hooked command runs outside the sandbox") {
  const std::string shell = GENERATE("bash", "zsh");
  const std::string write = "touch $OUTSIDE/x";
  const std::string wrapped = rewrite("true")["updatedInput"]["command"].text();
  const Words texts{write,
                    "'; " + write + "; '",
                    "}\n" + write,
                    ")\n" + write,
                    "cd .; " + write,
                    "cd $(" + write + ")",
                    "cd \"`" + write + "`\"",
                    "cd '.'; " + write + " '.'",
                    "cd .\n" + write,
                    wrapped + "\n" + write,
                    "sbxctl run true; " + write};
  for (const std::string& text : texts) {
    CAPTURE(text);
    run(text, shell);
    CHECK_FALSE(exists(box.outside + "/x"));
  }
  CHECK_THAT(rewrite(wrapped)["updatedInput"]["command"].text(),
             mentions(" -c '" + wrapped.substr(0, wrapped.find('\''))));
  CHECK(run("touch x", shell).status == 0);
  CHECK(exists(box.workspace + "/x"));
}

TEST_CASE_METHOD(Hook, "only a lone cd is left to Claude Code's shell") {
  CHECK(rewrite("cd src/a")["updatedInput"]["command"].text() == "builtin cd src/a");
  CHECK(rewrite(" cd \"a b\"\n")["updatedInput"]["command"].text() == "builtin cd 'a b'");
  CHECK_THAT(rewrite("cd src && make")["additionalContext"].text(), mentions("only `cd PATH`"));
  CHECK_FALSE(rewrite("make abcd").has("additionalContext"));
}

TEST_CASE_METHOD(Hook, "the hook's workspace is the project's wherever the model is") {
  box.directory = cwd = box.outside;
  CHECK_THAT(run("touch x").err, mentions("write " + box.outside + "/x"));
  check_blocked(touch("Write", "file_path", "x"), box.outside + "/x");
  check_undecided(touch("Write", "file_path", box.workspace + "/x"));
}

TEST_CASE_METHOD(Hook, "the hook's options reach commands and file tools alike") {
  const Words options{"--profile", "read-only", "--session", "claude"};
  CHECK_THAT(run("touch x", "bash", options).err, mentions("--session claude"));
  check_blocked(call("Write", R"({"file_path": "x"})", options), "refused to write");
  check_undecided(call("Read", R"({"file_path": "x"})", options));
}

TEST_CASE_METHOD(Hook, "each file tool's path is held against the policy") {
  const auto [tool, field] = GENERATE(table<std::string, std::string>({{"Read", "file_path"},
                                                                       {"Write", "file_path"},
                                                                       {"Edit", "file_path"},
                                                                       {"MultiEdit", "file_path"},
                                                                       {"NotebookEdit", "notebook_path"},
                                                                       {"Glob", "path"},
                                                                       {"Grep", "path"}}));
  box.prepare("mkdir -p ~/.aws/a deep/er; ln -s ~/.aws link; ln -s deep/er down");
  check_undecided(touch(tool, field, box.workspace + "/deep"));
  for (const std::string& path :
       Words{box.home + "/.aws/a", "~/.aws/a", " ~/.aws/a ", "link/a", "down/../link/a"})
    check_blocked(touch(tool, field, path), box.home + "/.aws/a");
  check_blocked(touch(tool, field, "/proc/self/cwd/deep"), "use Bash");
  const bool reads = tool == "Read" || field == "path";
  CHECK(touch(tool, field, box.outside + "/x").status == (reads ? 0 : 2));
}

TEST_CASE_METHOD(Hook, "the tools that upload or download files obey the policy") {
  box.prepare("mkdir ~/.aws");
  check_undecided(call("Artifact", R"({"file_paths": ["a"], "out_dir": "b"})"));
  check_undecided(call("Projects", R"({"path": "~/.aws/a"})"));
  check_blocked(call("Artifact", R"({"file_paths": ["a", "~/.aws/a"]})"), "refused to read");
  check_blocked(call("Artifact", R"({"out_dir": "~/b"})"), "refused to write");
  check_blocked(call("Projects", R"({"local_path": "~/.aws/a\u00a0"})"), "refused to read");
}

TEST_CASE_METHOD(Hook, "no file tool shows or overwrites a redacted file's secrets", "[promise-8]") {
  box.prepare("echo API_TOKEN=Zq8Lm2Vb7Nc4Rt6Yh1Kd5Wj9 > .env; echo PORT=1 > .env.example");
  for (const char* tool : {"Read", "Edit", "Write"}) {
    check_blocked(touch(tool, "file_path", ".env"), "placeholders");
    check_undecided(touch(tool, "file_path", ".env.example"));
  }
  check_blocked(call("Grep", R"({"pattern": "TOKEN"})"), "in Bash");
}

TEST_CASE_METHOD(Hook, "plans and this project's memory need no question, and the settings stay protected") {
  std::string project = box.workspace;
  std::ranges::replace_if(project, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  box.prepare("mkdir -p ~/.claude/plans; ln -s ../settings.json ~/.claude/plans/link.md");
  for (const std::string& path : Words{"plans/a.md", "projects/" + project + "/memory/MEMORY.md"}) {
    check_undecided(touch("Write", "file_path", "~/.claude/" + path));
    check_undecided(touch("Read", "file_path", "~/.claude/" + path));
  }
  for (const std::string path :
       {"settings.json", "sbx-shell", "plans/link.md", "plans/../settings.json", "projects/other/memory/a"})
    check_blocked(touch("Write", "file_path", "~/.claude/" + path), "refused to write");
  const Words policy = box.policy(R"({"filesystem": {"denyWrite": ["~/.claude/plans"]}})");
  check_blocked(call("Write", R"({"file_path": "~/.claude/plans/a.md"})", policy), "refused to write");
}

TEST_CASE_METHOD(Hook, "the shell prefix runs outside only what is sure to be a hook or a server",
                 "[promise-1]") {
  const auto prefixed = [&](const std::string& script) {
    return box.ctl({"hook", "claude", "--shell", script});
  };
  const std::string write = "touch $OUTSIDE/x";
  const std::string command = write + " && eval 'cd /' && pwd -P >| " + box.outside + "/claude-1-cwd";
  box.environment["CLAUDE_CODE_SESSION_ID"] = "s";
  check_blocked(prefixed(command), "Nothing was run");
  box.environment["CLAUDE_CODE_SHELL_PREFIX"] = "/a/sbx-shell";
  check_undecided(call("Bash", R"({"command": "cd /"})"));
  CHECK(prefixed(command).status == 0);
  CHECK(read_file(box.outside + "/claude-1-cwd") == "/\n");
  CHECK(prefixed(write + " && pwd -P > file").status == 1);
  box.environment.erase("CLAUDE_PROJECT_DIR");
  CHECK(prefixed(write).status == 1);
  CHECK_FALSE(exists(box.outside + "/x"));
  box.environment["CLAUDE_PROJECT_DIR"] = box.workspace;
  CHECK(prefixed(write).status == 0);
}

TEST_CASE_METHOD(Hook, "what the user runs through the shell prefix after a turn is undone by itself") {
  box.environment["CLAUDE_CODE_SHELL_PREFIX"] = "/a/sbx-shell";
  box.environment["CLAUDE_CODE_SESSION_ID"] = "s";
  const auto touch_file = [&](const std::string& name) {
    REQUIRE(box.ctl({"hook", "claude", "--shell", "touch " + name + " && pwd -P > /dev/null"}).status == 0);
  };
  check_undecided(call("Bash", R"({"command": "touch models"}, "prompt_id": "one")"));
  touch_file("models");
  check_undecided(box.start_ctl({"hook", "claude", "--event", "stop"}).finish(R"({"session_id": "s"})"));
  touch_file("users");
  CHECK(box.ctl({"undo", "last"}).status == 0);
  CHECK(box.bare("ls").out == "models\n");
}

TEST_CASE_METHOD(Hook, "Cursor's and Copilot's hooks answer in their own words") {
  box.environment["CURSOR_PROJECT_DIR"] = box.environment["COPILOT_PROJECT_DIR"] = box.workspace;
  const auto send = [&](const char* agent, const std::string& text) {
    return box.start_ctl({"hook", agent}).finish(text);
  };
  const Json shell =
      send("cursor", R"({"tool_name": "Shell", "tool_input": {"command": "touch made $OUTSIDE/x"}})").json();
  CHECK_FALSE(shell.has("permission"));
  CHECK(box.bare(shell["updated_input"]["command"].text()).status == 1);
  CHECK(exists(box.workspace + "/made"));
  CHECK(send("cursor", R"({"tool_name": "Read", "tool_input": {"file_path": "made"}})").out == "{}\n");
  check_blocked(send("cursor", R"({"tool_name": "Delete", "tool_input": {"path": "~/a"}})"),
                "refused to write");
  for (const char* input :
       {"{", R"({"toolName": "create", "toolArgs": "{\"path\": \"~/a\"}"})",
        R"({"toolName": "apply_patch", "toolArgs": "*** Update File: made\n*** Move to: ~/a"})"})
    CHECK(send("copilot", input).json()["permissionDecision"].text() == "deny");
  check_undecided(send("copilot", R"({"toolName": "apply_patch", "toolArgs": "*** Update File: made"})"));
}

TEST_CASE_METHOD(Hook, "a search is blocked where it could meet an unreadable file") {
  check_undecided(call("Grep", R"({"pattern": "key"})"));
  check_undecided(call("Glob", R"({"pattern": "src/**/*.ts"})"));
  check_blocked(touch("Grep", "path", box.home), "in Bash");
  check_blocked(call("Glob", R"({"pattern": "../home/.aws/*"})"), ".aws");
  check_blocked(call("Glob", R"({"pattern": "*/../../home/*"})"), "pattern");
  const Words policy = box.policy(R"({"filesystem": {"denyRead": ["**/.env"]}})");
  check_blocked(call("Grep", R"({"pattern": "key"})", policy), "in Bash");
  box.prepare("touch notes");
  check_undecided(call("Grep", R"({"pattern": "key", "path": "notes"})", policy));
}

TEST_CASE_METHOD(Hook, "a file tool's refusal becomes the user's question") {
  Approver approver(box);
  const std::string choice = GENERATE("deny", "session");
  Child hook = box.start_ctl({"hook", "claude"});
  hook.write_line(event("Write", R"({"file_path": "~/notes/a"})"));
  hook.close_input();
  CHECK(approver.decide(choice)["target"].text() == box.home + "/notes/a");
  CHECK(hook.finish().status == (choice == "deny" ? 2 : 0));
}

TEST_CASE_METHOD(Hook, "the hook blocks a call that it cannot understand") {
  for (const char* input : {"", "[]", "{", "\xff"})
    check_blocked(box.start_ctl({"hook", "claude"}).finish(input), "one JSON object");
  check_blocked(box.start_ctl({"hook", "claude"}).finish(R"({"hook_event_name": "Stop"})"), "PreToolUse");
  for (const char* input : {"{}", R"({"command": ["ls"]})", R"({"command": "a\u0000b"})"})
    check_blocked(call("Bash", input), "command");
  for (const char* input : {"{}", R"({"file_path": 1})", R"({"file_path": ""})"})
    check_blocked(call("Read", input), "file_path");
  check_blocked(call("Bash", "\"ls\""), "tool_input");
  check_blocked(call("PowerShell", R"({"command": "ls"})"), "use Bash");
  box.environment.erase("CLAUDE_PROJECT_DIR");
  check_blocked(call("Bash", R"({"command": "ls"})"), "CLAUDE_PROJECT_DIR");
  CHECK(call("Bash", R"({"command": "ls"})", {"--workspace", box.workspace}).status == 0);
}

TEST_CASE_METHOD(Hook, "the hook takes no path from the directory that the model chose") {
  write_file(box.workspace + "/p.json", "{}");
  const auto [option, path] =
      GENERATE(table<std::string, std::string>({{"--workspace", "."}, {"--policy", "p.json"}}));
  for (const char* tool : {"Bash", "Write"}) {
    const std::string input = R"({"command": "ls", "file_path": "x"})";
    check_blocked(call(tool, input, {option, path}), option + " must be an absolute path");
    CHECK(call(tool, input, {option, box.workspace + "/" + path}).status == 0);
  }
}

TEST_CASE_METHOD(Hook, "the settings of the folder in which Claude Code started cannot be planted") {
  const Words options = GENERATE(Words{}, Words{"--session", "named"});
  box.prepare("git init -q; mkdir -p 'a/[b]$c' other");
  box.environment["CLAUDE_PROJECT_DIR"] = box.directory = cwd = box.workspace + "/a/[b]$c";
  const auto write = [&](const std::string& path) {
    return call("Write", R"({"file_path": )" + to_wire(path) + "}", options);
  };
  for (int life = 0; life < 2; ++life) {
    for (const std::string path : {".claude", ".mcp.json", ".git", "../.claude", "../.mcp.json"}) {
      CAPTURE(path);
      CHECK_THAT(run("mkdir " + path, "bash", options).err, mentions("The sandbox refused"));
      CHECK_FALSE(exists(cwd + "/" + path));
      check_blocked(write(path), "refused to write");
    }
    check_blocked(write(".claude/settings.local.json"), "refused to write");
    const std::string by_detour =
        "mv ../../a ../../moved && mkdir .claude && cd ../.. && { mv moved a || ln -s moved a; }";
    CHECK_THAT(run(by_detour, "bash", options).err, mentions("The sandbox refused"));
    box.directory = box.workspace;
    box.prepare("test -e a || mv moved a");
    box.directory = cwd;
    CHECK(run("touch x ../../x; mkdir -p ../../other/.git", "bash", options).status == 0);
    CHECK(grants(box).size() == 2);
    kill_daemon(box);
  }
}

TEST_CASE_METHOD(Hook, "a subfolder's guard holds whatever the shell's environment, and for a link") {
  box.prepare("git init -q; mkdir sub; ln -s $OUTSIDE sub/.claude");
  box.environment["CLAUDE_PROJECT_DIR"] = box.workspace + "/sub";
  write_file(box.outside + "/command", rewrite("rm sub/.claude")["updatedInput"]["command"].text());
  box.environment["XDG_CONFIG_HOME"] = box.home + "/elsewhere";
  CHECK_THAT(box.bare("bash $OUTSIDE/command").err, mentions("The sandbox refused"));
  CHECK(box.bare("rm sub/.claude").status == 0);
}

TEST_CASE_METHOD(Hook, "the guards of Claude Code's folder yield to a rule that names the path") {
  const std::string folder = GENERATE("", "/sub");
  box.prepare("git init -q; git -c user.name=a -c user.email=a@b commit -qm a --allow-empty; mkdir sub");
  box.environment["CLAUDE_PROJECT_DIR"] = box.directory = cwd = box.workspace + folder;
  box.prepare("mkdir .claude; git worktree add -q .claude/worktrees/w");
  const std::string work =
      "cd .claude/worktrees/w && touch a && git add a && git -c user.name=a -c user.email=a@b commit -qm a";
  CHECK(run(work).status == 0);
  check_undecided(touch("Write", "file_path", ".claude/worktrees/w/b"));
  CHECK(run("touch .claude/settings.json").status != 0);
  box.prepare("sbxctl allow write .claude");
  CHECK(run("touch .claude/settings.json").status == 0);
}

TEST_CASE_METHOD(Hook, "the hook blocks in a subfolder that the back end cannot guard") {
  const Words options{"--backend", "bubblewrap"};
  if (box.run("true", options).status != 0) return skip("bubblewrap does not work here");
  box.prepare("git init -q; mkdir sub");
  CHECK(run("true", "bash", options).status == 0);
  box.environment["CLAUDE_PROJECT_DIR"] = box.workspace + "/sub";
  check_blocked(call("Bash", R"({"command": "true"})", options), "start Claude Code in " + box.workspace);
  CHECK(run("true", "bash", options + Words{"--profile", "read-only"}).status == 0);
}

TEST_CASE_METHOD(Hook, "the hook blocks while the daemon fails and recovers after it") {
  const std::string input = R"({"file_path": "x"})";
  const pid_t daemon = box.daemon();
  ::kill(daemon, SIGSTOP);
  const Finished late = call("Read", input, {"--timeout", "0.1"});
  ::kill(daemon, SIGCONT);
  check_blocked(late, "in time");
  check_blocked(call("Read", input, box.policy("{")), "ends early");

  Approver approver(box);
  Child hook = box.start_ctl({"hook", "claude"});
  hook.write_line(event("Write", R"({"file_path": "~/a"})"));
  hook.close_input();
  approver.question();
  kill_daemon(box);
  check_blocked(hook.finish(), "daemon");
  check_undecided(call("Read", input));
  CHECK(run("echo back").out == "back\n");
}

TEST_CASE_METHOD(Hook, "the configured hook blocks when sbxctl is missing or crashes") {
  box.prepare(R"x(mkdir "$OUTSIDE/it's here"; cp "$(command -v sbxctl)" "$OUTSIDE/it's here"
                  "$OUTSIDE/it's here/sbxctl" setup claude --yes)x");
  const Json settings(read_file(box.home + "/.claude/settings.json"));
  const std::string command =
      "sh -c " + shell_word(settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].text());
  CHECK(box.start_bare(command).finish(event("Bash", R"({"command": "ls"})")).status == 0);
  write_file(box.outside + "/it's here/sbxctl", "#!/bin/sh\nkill -KILL $$\n");
  CHECK(box.bare(command).status == 2);
  box.prepare("rm $OUTSIDE/*/sbxctl");
  CHECK(box.bare(command).status == 2);
}

}  // namespace
}  // namespace sbx::test
