// `sbxctl agent`, with a shell in the agent's place.

#include <chrono>
#include <string>
#include <thread>

#include "tests/support/terminal.hpp"
#include "tests/system/secrets/forge.hpp"

namespace sbx::test {
namespace {

/// Its first argument is shell text, in which `hook EVENT` calls what the settings have for that event.
void fake_claude(Sandbox& box) {
  write_file(box.outside + "/bin/claude", R"sh(#!/bin/bash
hook() { echo {} | sh -c "$(grep -o "[^\"]*--event $1" $CLAUDE_CONFIG_DIR/settings.json)"; }
eval "$1")sh");
  box.prepare("chmod +x $OUTSIDE/bin/claude; mkdir -p ~/.claude");
  box.environment["PATH"] = box.outside + "/bin:" + box.environment["PATH"];
}

struct Inside {
  Inside() { fake_claude(box); }

  Finished agent(const std::string& text, const Words& options = {}) {
    return box.ctl(Words{"agent"} + options + Words{"claude", text});
  }

  Sandbox box;
};

TEST_CASE_METHOD(Inside, "an agent has the user's settings, and changes neither them nor another project's",
                 "[promise-2][promise-7]") {
  box.prepare(R"(cd ~/.claude; mkdir -p skills/s; echo skill > skills/s/SKILL.md; echo mine > CLAUDE.md
                 echo '{"model": "one"}' > settings.json; sbxctl setup claude --yes)");
  const std::string settings = read_file(box.home + "/.claude/settings.json");
  CHECK_THAT(agent("cd $CLAUDE_CONFIG_DIR; cat CLAUDE.md skills/s/SKILL.md settings.json").out,
             mentions("mine\nskill\n") && mentions("one") && mentions("--inside") &&
                 !mentions("PreToolUse") && !mentions("sbx-shell"));
  const std::string data =
      agent(R"(cd $CLAUDE_CONFIG_DIR; echo planted > CLAUDE.md; echo planted > ~/.claude/settings.json
                                    sed -i s/one/two/ settings.json; ln -sf $OUTSIDE/led .claude.json; printf $PWD)")
          .out;
  CHECK(read_file(box.home + "/.claude/CLAUDE.md") == "mine\n");
  CHECK(read_file(box.home + "/.claude/settings.json") == settings);
  const std::string show = "cat $CLAUDE_CONFIG_DIR/settings.json";
  CHECK_THAT(agent(show).out, mentions("two"));
  CHECK_FALSE(exists(box.outside + "/led"));
  const Words other{"--workspace", box.outside};
  CHECK_THAT(agent(show, other).out, mentions("one"));
  CHECK(agent("touch " + data + "/planted", other).status != 0);
  CHECK(agent("touch " + data + "/planted").status == 0);
  box.prepare("sed -i s/one/three/ ~/.claude/settings.json");
  CHECK_THAT(agent(show).out, mentions("three"));
  CHECK(administer(box, {"status"})["sessions"].size() == 0);
}

TEST_CASE_METHOD(Inside,
                 "an agent gets the user's MCP servers with placeholders, and nothing of other projects",
                 "[promise-8]") {
  const std::string token = "ghp_Zq8Lm2Vb7Nc4Rt6Yh1Kd5Wj9Xp3Fs0Ag7Ue2";
  box.environment["ANTHROPIC_API_KEY"] = "sk-ant-api03-Hn4Tb8Wq2Zx6Cv0Mk5Jd9Ls3Pf7Gr1Ya";
  write_file(box.home + "/.claude.json",
             R"({"mcpServers": {"forge": {"command": "server", "env": {"GITHUB_TOKEN": ")" + token +
                 R"("}}}, "projects": {"/elsewhere": {}, ")" + box.workspace +
                 R"(": {"hasTrustDialogAccepted": true}},
                 "customApiKeyResponses": {"approved": ["Cv0Mk5Jd9Ls3Pf7Gr1Ya"]}})");
  const Finished ran = agent(R"(cd $CLAUDE_CONFIG_DIR; env; cat .claude.json
                                grep -q "approved....${ANTHROPIC_API_KEY: -20}" .claude.json)");
  CHECK(ran.status == 0);
  CHECK_THAT(ran.out, mentions(R"("GITHUB_TOKEN":"ghp_)") && mentions("hasTrustDialogAccepted") &&
                          !mentions(token) && !mentions("elsewhere") && !mentions("Ls3Pf7Gr1Ya"));
}

TEST_CASE_METHOD(Inside, "each turn of an agent's is a step for undo, also while it runs", "[promise-4]") {
  box.prepare("echo 0 > file");
  Child running =
      box.start_ctl({"agent", "claude", R"(hook turn; echo 1 > file; exec 3>> log; echo a >&3; hook stop
    hook turn; echo 2 > file; echo b >&3; touch new; hook stop; echo idle; read -r; hook turn; echo 3 > file)"});
  CHECK(running.read_line() == "idle");
  CHECK_THAT(box.ctl({"changes", "last", "--diff"}).out,
             mentions("-1\n+2") && mentions("+b") && mentions("new"));
  CHECK(box.ctl({"undo", "last"}).status == 0);
  CHECK(box.bare("cat file log new").out == "1\na\n");
  CHECK(box.ctl({"redo", "last"}).status == 0);
  CHECK(running.finish("\n").status == 0);
  CHECK(box.ctl({"undo", "last"}).status == 0);
  CHECK(read_file(box.workspace + "/file") == "2\n");
  const Json entry = ledger(box, {"--type", "run"}).at(0);
  CHECK(entry["undo"].text() == "whole");
  CHECK(box.ctl({"undo", entry["run"].text()}).status == 0);
  CHECK(box.bare("cat *").out == "0\n");
}

TEST_CASE_METHOD(Inside, "an answer lasts for the agent's turn, and each notice comes once", "[promise-5]") {
  Approver user(box);
  Child running = box.start_ctl({"agent", "claude", R"(try() { touch $OUTSIDE/$1 2> /dev/null; echo $?; }
    try a; hook failed | grep -c /a; hook after | wc -c; hook turn; try a; hook turn; try a)"});
  for (const char* choice : {"deny", "once", "deny"}) user.decide(choice);
  CHECK(running.finish().out == "1\n1\n0\n0\n1\n");
  const Finished ordinary = box.run("echo {} | sbxctl hook claude --inside --event turn");
  CHECK_THAT(ordinary.err, mentions("no agent's session"));
  CHECK(box.bare("SBX_AGENT_FOLDER=~ sbxctl agent claude 'touch bare'").status == 125);
  CHECK_FALSE(exists(box.workspace + "/bare"));
}

TEST_CASE_METHOD(Inside, "a wrong, missing or old agent is named") {
  CHECK_THAT(box.ctl({"agent", "clade"}).err, mentions("claude, codex"));
  box.prepare("cd $OUTSIDE/bin; mv claude 2.0.14; ln -s 2.0.14 claude");
  CHECK_THAT(agent("true").err, mentions("2.0.14") && mentions("2.1.358"));
  const Finished all = box.ctl({"setup", "--yes", "--json"});
  CHECK(all.status == 1);
  CHECK_THAT(all.json()["agents"]["claude"]["obstacles"].dump(), mentions("2.1.358"));
  CHECK_FALSE(all.json()["agents"].has("cursor"));
  box.prepare("rm $OUTSIDE/bin/claude");
  CHECK_THAT(agent("true").err, mentions("not on PATH"));
}

TEST_CASE_METHOD(Forge, "an agent refreshes the user's login without holding it or signing them out",
                 "[promise-8]") {
  fake_claude(box);
  const std::string first = "sk-ant-ort01-0123456789abcdef0123456789abcdef01234567";
  const std::string file = box.home + "/.claude/.credentials.json";
  write_file(box.outside + "/refresh", first);
  write_file(
      file,
      R"({"claudeAiOauth": {"accessToken": "sk-ant-oat01-Qw3Er5Ty7Ui9Op1As3Df5Gh7", "refreshToken": ")" +
          first + R"(", "expiresAt": 1, "scopes": ["all"]}})");
  const Words policy = box.policy(R"({"network": {"allowedDomains": ["platform.claude.com"],
      "hosts": {"platform.claude.com": "127.0.0.1"}}, "credentials": {"allowWrite": ["platform.claude.com"]}})");
  // The second time it uses its first placeholder again, as if another copy had refreshed meanwhile.
  const Finished ran =
      box.ctl(Words{"agent"} + policy + Words{"claude", R"sh(set -e; site=https://platform.claude.com:$PORT
    get() { grep -o "$1\": *\"[^\"]*" | sed 's/.*"//'; }
    old=$(get refreshToken < $CLAUDE_CONFIG_DIR/.credentials.json)
    for time in 1 2; do
      reply=$(curl -fsS $site/v1/oauth/token -H 'Content-Type: application/json' \
        -d '{"grant_type": "refresh_token", "refresh_token": "'$old'", "scope": "less"}')
    done
    echo "$old $reply"; curl -fsS -H "Authorization: Bearer $(get access_token <<< "$reply")" $site/)sh"});
  CAPTURE(ran.err, served());
  const std::string due = read_file(box.outside + "/refresh");
  CHECK_THAT(ran.out, mentions("known") && !mentions(first) && !mentions(due) && !mentions(token));
  const Json login = Json(read_file(file))["claudeAiOauth"];
  CHECK(due != first);
  CHECK(login["refreshToken"].text() == due);
  CHECK_THAT(login["accessToken"].text(), mentions(token));
  CHECK(login["expiresAt"].integer() > 1);
  CHECK(login["scopes"].dump() == R"(["all"])");
}

TEST_CASE("an agent's login file keeps what is no secret", "[promise-8]") {
  Sandbox box;
  const std::string account = "0b1f6c2e-3a4d-4e5f-8a9b-0c1d2e3f4a5b";
  write_file(box.home + "/.codex/auth.json",
             R"({"tokens": {"refresh_token": "rt_Zq8Lm2Vb7.Nc4Rt6Yh1", "account_id": ")" + account + "\"}}");
  CHECK_THAT(box.run("cat ~/.codex/auth.json").out, mentions(account) && !mentions("Zq8Lm2Vb7"));
}

TEST_CASE("a shell asks on its own terminal, where no command can answer", "[promise-5]") {
  Sandbox box;
  write_file(box.outside + "/shell", R"sh(#!/bin/bash
printf '\033[?1049h\033[?1003h'; trap 'echo drawn again' WINCH
(until [ -e asked ]; do sleep 0.05; done; echo o > /dev/tty; touch tried) &
touch $OUTSIDE/a; wait; echo status $(ls $OUTSIDE/a); while ! read -rt 0.1; do :; done)sh");
  box.prepare("chmod +x $OUTSIDE/shell");
  box.environment["SHELL"] = box.outside + "/shell";
  Terminal terminal;
  terminal.resize(24, 80);
  Child shell = terminal.start(box, "sbxctl shell");
  CHECK_THAT(terminal.read_until("[o]"), mentions("\x1b[?1003l"));
  // As a terminal answers a query for a colour, and as a sentence is typed.
  terminal.type("\x1b]11;rgb:aaaa/aaaa/aaaa\a");
  terminal.type("so a");
  box.prepare("touch asked; until [ -e tried ]; do sleep 0.05; done");
  CHECK_FALSE(exists(box.outside + "/a"));
  while (ledger(box, {"--type", "question"}).empty()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(700));
    if (ledger(box, {"--type", "question"}).empty()) terminal.type("o");
  }
  CHECK_THAT(terminal.read_until("drawn again"), mentions("\x1b[?1003h") && mentions("\x1b[?1049h"));
  terminal.type("\n");
  shell.finish();
  CHECK(exists(box.outside + "/a"));
}

}  // namespace
}  // namespace sbx::test
