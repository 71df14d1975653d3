#include "policy/commands/command_filter.hpp"

#include "tests/catch.hpp"
#include "tests/unit/support/command_rules.hpp"
#include "tests/unit/support/failure.hpp"

namespace sbx {
namespace {

using Argv = std::vector<std::string>;
using Twins = std::vector<std::pair<std::string, std::string>>;

CommandFilter filter_in(CommandMode mode) {
  return {mode,
          rules_for_programs(
              "git ls echo cat rm find cd true : export declare local read printf unset test [ let "
              "set shopt hash alias enable trap eval sudo source mapfile wait npm"),
          rules_of({"npm publish *"}), rules_of({"git push *", "rm -rf *"})};
}

/// In `escalate` mode a miss asks, so it cannot be mistaken for a deny rule or for unreadable text.
std::string outcome(const Command& command, const CommandFilter& filter) {
  const PartDecision part = filter.judge(command).deciding;
  return std::string(name_of(part.clearance)) + (part.is_final ? " for good: " : ": ") + part.reason;
}

std::string outcome(const Command& command, CommandMode mode = CommandMode::escalate) {
  return outcome(command, filter_in(mode));
}

bool is_allowed(const std::string& rule, const std::string& command) {
  const CommandFilter filter{CommandMode::gated, rules_of({rule}), {}, {}};
  return filter.judge(command).deciding.clearance == Clearance::allow;
}

/// The first of each pair is a miss, and the second is allowed.
void check_twins(const Twins& twins) {
  for (const auto& [missed, allowed] : twins) {
    CAPTURE(missed, allowed);
    CHECK(outcome(missed) == Holding{"ask: "});
    CHECK(outcome(missed, CommandMode::gated) == Holding{"deny: "});
    CHECK(outcome(missed, CommandMode::raw) == Holding{"allow: "});
    CHECK(outcome(allowed) == Holding{"allow: "});
  }
}

std::string with(std::string shape, const std::string& command) {
  return shape.replace(shape.find('%'), 1, command);
}

std::string repeated(const std::string& text, std::size_t count) {
  std::string whole;
  for (std::size_t i = 0; i < count; ++i) whole += text;
  return whole;
}

const Holding denied{"deny for good: the deny rule"};

}  // namespace

TEST_CASE("each command mode treats a miss in its own way") {
  CHECK(outcome("curl x", CommandMode::raw) == "allow: no deny or ask rule matches it");
  CHECK(outcome("curl x", CommandMode::escalate) == "ask: no allow rule matches it");
  CHECK(outcome("curl x", CommandMode::gated) == "deny: no allow rule matches it");
  CHECK(outcome("git status", CommandMode::gated) == "allow: the allow rule \"git *\" (test)");
  CHECK(outcome("git status", CommandMode::off) == Holding{"deny for good"});
  for (const CommandMode mode : {CommandMode::raw, CommandMode::escalate, CommandMode::gated}) {
    CHECK(outcome("npm publish", mode) == "ask: the ask rule \"npm publish *\" (test)");
    CHECK(outcome("npm publish; curl x; git push", mode) ==
          "deny for good: the deny rule \"git push *\" (test)");
  }
  CHECK(outcome("echo 'open", CommandFilter{}) == Holding{"allow"});
}

TEST_CASE("a decision names each part, and its reason no argument") {
  const CommandDecision decision = filter_in(CommandMode::gated).judge("ls -l && nohup curl s3cret | wget x");
  REQUIRE(decision.parts.size() == 3);
  CHECK(decision.parts[0].text == "ls -l");
  CHECK(decision.deciding.text == "curl s3cret");
  CHECK(outcome("PATH=s3cret ls") == "ask: it sets PATH, which changes what runs");
  CHECK(outcome("$s3cret") == "ask: its program is not known before it runs");
  CHECK(outcome("x=1 # nothing") == "allow: it starts no program");
}

TEST_CASE("an allow rule matches from the first word on") {
  CHECK(is_allowed("git status *", "git status"));
  CHECK_FALSE(is_allowed("git status *", "git -C . status"));
  CHECK(is_allowed("git status", "'git' st\\atus"));
  CHECK_FALSE(is_allowed("git status", "git status -s"));
  CHECK_FALSE(is_allowed("git status", "git status $x"));
  CHECK(is_allowed("npm run test:*", "npm run test:unit"));
  CHECK_FALSE(is_allowed("npm run test:*", "npm run test:$x"));
  CHECK(is_allowed("echo 'a b' '*'", "echo a\\ b '*'"));
  CHECK_FALSE(is_allowed("echo '*'", "echo x"));
  CHECK_FALSE(is_allowed("git *", "./git log"));
  CHECK_FALSE(is_allowed("git *", "/usr/bin/git log"));
  CHECK(is_allowed("./git *", "./git log"));
  CHECK(is_allowed("python* *", "python3 x"));
  CHECK_FALSE(is_allowed("python* *", "python/../x"));
  CHECK(is_allowed("*", "./anything at all"));
  CHECK_FALSE(is_allowed("*", "$anything"));
  CHECK(is_allowed("source .venv/bin/activate", "source .venv/bin/activate"));
  CHECK_FALSE(is_allowed("source *", "source .venv/bin/activate"));
  CHECK_FALSE(is_allowed("*", ". ./x"));
}

TEST_CASE("a command rule is the words of one simple command") {
  for (const char* text : {"", " ", "a; b", "a | b", "a > b", "a $x", "a $(b)", "a 'b", "X=1 a", "a\nb"}) {
    CAPTURE(text);
    CHECK(policy_error_of([&] { CommandRule::parse(text, ""); }) == Holding{"cannot be used"});
  }
  CHECK(CommandRule::parse("git  'a *' *", "").words == Argv{"git", "a \\*", "*"});
}

TEST_CASE("a command is judged wherever it stands") {
  for (const char* shape : {
           "ls; %",
           "ls && %",
           "ls || %",
           "ls | %",
           "ls |& %",
           "ls & %",
           "ls\n%",
           "! %",
           "(%)",
           "{ %; }",
           "echo $(%)",
           "echo \"$(%)\"",
           "echo `%`",
           "echo \"`%`\"",
           "echo `echo \\`%\\``",
           "cat <(%)",
           "ls > >(%)",
           "echo ${x:-$(%)}",
           "echo \"${x:-\"$(%)\"}\"",
           "echo ${x:-<(%)}",
           "x=$(%)",
           "x=(a $(%))",
           "x=1 y=2 %",
           "if %; then ls; fi",
           "if ls; then :; elif ls; then :; else %; fi",
           "while %; do ls; done",
           "until ls; do %; done",
           "for x in $(%); do ls; done",
           "for x in a; do %; done > f",
           "case $(%) in a) ls;; esac",
           "case x in (a|b) ls;; *) %;& esac",
           "echo $(case x in a) %;; esac)",
           "f() { %; }; f",
           "function f { %; }",
           "[[ -n $(%) ]]",
           "[[ a =~ (b|c) ]] && %",
           "ls > \"$(%)\"",
           "2>&1 %",
           ">&- %",
           "cat <<E\n$(%)\nE",
           "cat <<E\n'`%`'\nE",
           "cat <<-E\n\tx\n\tE\n%",
           "cat <<A <<'B'\nA\nB\n%",
           "cat <<E\nE\\\n\n%",
           "cat <<< $(%)",
           "ls # x\\\n%",
           "ls a#; %",
           "echo $\\\n(%)",
           "echo $'\\''; %",
           "env %",
           "env -u X Y=1 %",
           "/usr/bin/env %",
           "time %",
           "time -p { %; }",
           "time X=1 %",
           "nohup %",
           "timeout -k 1 5s %",
           "nice -n 5 %",
           "nice -10 %",
           "stdbuf -oL %",
           "setsid -w %",
           "command %",
           "builtin command %",
           "exec %",
           "xargs -0 -n1 %",
           "xargs -I{} % {}",
           "bash -c '%'",
           "bash -lc 'ls; %'",
           "sh -ec '%'",
           "dash -c \"%\"",
           "bash -euo pipefail -c '%'",
           "bash <<'E'\n%\nE",
           "sh <<< '%'",
           "find . -exec % {} \\;",
           "find . -name x -execdir % {} +",
           "trap '%' EXIT",
           "nohup env A=1 timeout 5 bash -c 'time %'",
       }) {
    CAPTURE(shape);
    CHECK(outcome(with(shape, "git log")) == Holding{"allow: "});
    CHECK(outcome(with(shape, "curl x")) == "ask: no allow rule matches it");
    CHECK(outcome(with(shape, "git push")) == denied);
    CHECK(outcome(with(shape, "git push"), CommandMode::raw) == denied);
  }
}

TEST_CASE("text that only looks like a command is not judged") {
  for (const char* text :
       {"echo 'git push'", "echo \"\\$(git push)\"", "echo '$(git push)'", "ls # ; git push",
        "cat <<'E'\n$(git push)\nE", "cat <<E\ngit push\nE", "echo a\\; git push", "git commit -m 'git push'",
        "cat <<E\nx\\\nE\ngit push\nE"}) {
    CAPTURE(text);
    CHECK(outcome(text) == Holding{"allow: "});
  }
}

TEST_CASE("a deny rule sees through spelling, other words and what is unknown") {
  for (const char* text : {
           "git -C . push",
           "/usr/bin/git push",
           "./git push",
           "g'i't \"push\"",
           "\\git pu\\\nsh",
           "$'\\x67it' $'p\\165sh'",
           "git {push,x}",
           "{git,push}",
           "sudo -u root git push",
           "doas git push",
           "watch -n1 git push",
           "watch 'git push'",
           "eval git push",
           "eval \"git push $x\"",
           "./env git push",
           "env -i git push",
           "env -S 'git push'",
           "timeout --odd 1 2 git push",
           "timeout $t git push",
           "$empty git push",
           "\"$dir\"/git push",
           "zsh -c 'git push'",
           "bash -c \"git push $x\"",
           "coproc git push",
           "coproc x { git push; }",
           "ls @(a|b); git push",
           "echo $((git push) )",
           "echo \"${x:-'$(git push)'}\"",
           "rm x -rf",
           "echo $(cat <<E\nx\nE); git push",
       }) {
    CAPTURE(text);
    CHECK(outcome(text, CommandMode::raw) == denied);
  }
  const CommandFilter filter{CommandMode::gated, rules_of({"ls"}), {}, rules_of({"nohup *"})};
  CHECK(outcome("nohup ls", filter) == denied);
}

TEST_CASE("an argument vector is judged like a string") {
  CHECK(outcome(Argv{"bash", "-c", "ls; git push"}) == denied);
  CHECK(outcome(Argv{"env", "X=1", "git", "push"}) == denied);
  CHECK(outcome(Argv{"env", "X=1", "git", "log"}) == Holding{"allow: "});
  CHECK(outcome(Argv{"env", "PATH=.", "git", "log"}) == Holding{"ask: "});
  CHECK(outcome(Argv{"echo", "$(git push)", "'"}) == Holding{"allow: "});
  CHECK(filter_in(CommandMode::gated).judge(Argv{"curl", "a b"}).deciding.text == "curl 'a b'");
}

TEST_CASE("an unknown program or unknown code is never allowed") {
  check_twins({{"$x", "ls $x"},
               {"$(echo ls)", "ls $(echo .)"},
               {"l?", "ls ?"},
               {"{ls,-l}", "ls {a,b}"},
               {"eval ls", "trap ls EXIT"},
               {"trap \"$x\" EXIT", "trap - EXIT"},
               {"source x", "ls x"},
               {"bash -c \"$x\"", "bash -c 'ls $x'"},
               {"echo ls | bash", "bash <<< ls"},
               {"bash <<E\nls $x\nE", "bash <<'E'\nls $x\nE"},
               {"bash <<'E'\nread x\nls\nE", "bash <<'E'\nls | read x\nE"},
               {"bash x.sh", "bash -c ls"},
               {"bash --rcfile x -c ls", "bash --norc -c ls"},
               {"sh -c '[[ a || ls ]]'", "bash -c '[[ a || ls ]]'"},
               {"sh -c 'ls &> f x'", "bash -c 'ls &> f x'"},
               {"./env ls", "/bin/env ls"},
               {"env --odd ls", "env -- ls"},
               {"timeout \"$t\" ls", "timeout -- \"$t\" ls"},
               {"xargs env", "xargs ls"},
               {"xargs -I{} sh -c 'ls {}'", "xargs -I{} sh -c 'ls \"$1\"' sh {}"},
               {"find . $x", "find \"$x\" -name \"$y\""},
               {"find . -exec {} \\;", "find . -exec ls {} \\;"},
               {"find . -fprintf -exec ls -exec curl \\;", "find . -exec ls \\; -exec ls \\;"},
               {"alias ls=x", "alias"},
               {"hash -p x ls", "hash -r"},
               {"enable -f x ls", "enable"},
               {"set -k", "set -euo pipefail"},
               {"shopt -s expand_aliases", "shopt -s globstar"},
               {"ls() { :; }", "f() { :; }"},
               {"true || f() { :; }; f", "f() { :; }; f"},
               {"f() { :; }; unset f; f", "f() { :; }; unset g; f"},
               {": $((1/0)); f() { :; }\nf", ": $((1/0))\nf() { :; }\nf"},
               {"while f() { :; }; ! :; do :; done & f", "set -e; f() { :; }; f"},
               {"ls >& '$(x)'", "ls >& file"},
               {"ls {$,}{x@P}", "ls {a,b}{x@P}"},
               {"ls !(a)", "ls a"}});
}

TEST_CASE("an assignment that changes what runs is never allowed, however it is made") {
  for (const char* shape : {"%=x ls",
                            "%=x",
                            "%+=x",
                            "%[0]=x",
                            "%=(x)",
                            "export %=x",
                            "declare -x '%=x'",
                            "local %",
                            "env %=x ls",
                            "env -u % ls",
                            "for % in x; do ls; done",
                            "read -r %",
                            "read -ra %",
                            "mapfile -t %",
                            "printf -v % x",
                            ": ${%:=x}",
                            ": ${%=x}",
                            "unset %",
                            "((%=1))",
                            "command export %=x"}) {
    for (const char* name : {"PATH", "LD_PRELOAD", "DYLD_X", "BASH_ENV", "IFS", "PS4", "GIT_CONFIG_COUNT"}) {
      check_twins({{with(shape, name), with(shape, "OTHER")}});
    }
  }
  check_twins({{"GIT_PAGER=less git log", "GIT_PAGER=cat git log"},
               {"EDITOR=$x git commit", "EDITOR= git commit"},
               {"export $x", "export y=$x"},
               {"command export y=$x", "command export y=\"$x\""},
               {"IFS= ls", "IFS= read -r x"},
               {"declare -n x=PATH", "declare -r x=PATH"},
               {"ls {PATH}> f", "ls 3> f"}});
}

TEST_CASE("text is never evaluated unseen") {
  check_twins({{"echo $((x))", "echo $((1+2))"},
               {"i=$(cat f); echo $((i+1))", "i=0; i=$((i+1)); echo $(($i))"},
               {"for i in a; do ((i)); done", "for i in {1..3} 7; do ((i)); done"},
               {"for ((i=0; i<n; i++)); do :; done", "for ((i=0; i<3; i++)); do :; done"},
               {"_=1; : x; echo $((_))", "echo $((RANDOM % 3))"},
               {"RANDOM=$x", "RANDOM=1"},
               {"echo ${a[x]}", "echo ${a[0]} ${a[@]} ${#a[@]}"},
               {"echo ${a:x}", "echo ${a:1:2} ${a:-x}"},
               {"a[x]=1", "a[1]=1"},
               {"a=([x]=1)", "a=(x 1)"},
               {"declare -a a=$x", "declare a=$x"},
               {"declare -i n", "declare n"},
               {"echo ${!x}", "echo ${!x[@]}"},
               {"echo ${x@P}", "echo ${x@Q}"},
               {"[[ $x -eq 1 ]]", "[[ $? -eq 1 && $x == 1 ]]"},
               {"[[ -v $x ]]", "[[ -v x ]]"},
               {"test -v 'a[$(x)]'", "test -v a"},
               {"[ $x ]", "[ \"$x\" = \"$y\" ]"},
               {"let x", "let x=1"},
               {"read 'a[$(x)]'", "read -p 'a[$(x)]' a"},
               {"printf \"$x\" y z", "printf '%s' \"$x\""},
               {"wait $x", "ls & x=$!; wait $x"}});
}

TEST_CASE("an unknown argument that could be a forbidden word is a miss") {
  check_twins({{"git $x", "git log $x"},
               {"git -C . \"$x\"", "git -C . log \"$x\""},
               {"git pu?h", "git add *.py"},
               {"git {pu,x}{sh,y}", "git {log,x}"},
               {"echo push | xargs git", "echo x | xargs git add"},
               {"rm x $f", "rm x \"./$f\""},
               {"rm *", "rm *.o"},
               {"npm $x", "npm test $x"},
               {"sudo git $x", "sudo git log $x"},
               {"git \"$(cat <<'E'\npush\nE\n)\"", "git commit -m \"$(cat <<'E'\nDon't push (yet\nE\n)\""}});
}

TEST_CASE("malformed text is refused for good, with the cause and the remedy") {
  for (const CommandMode mode : {CommandMode::raw, CommandMode::escalate}) {
    for (const char* text :
         {"echo 'a", "echo \"a", "echo `a", "echo $(a", "echo ${a", "echo $((1", "(ls", "ls)", "{ ls",
          "ls; }", "echo $'a\\'", "[[ a", "if ls; then ls", "bash -c 'echo \"'"}) {
      CAPTURE(text);
      CHECK(outcome(text, mode) == Holding{"deny for good: it has an unbalanced"});
    }
    CHECK(outcome(std::string("ls\0x", 4), mode) == Holding{"deny for good: it has a NUL"});
    CHECK(outcome(Argv{"ls", std::string(1, '\0')}, mode) == Holding{"deny for good: it has a NUL"});
  }
}

TEST_CASE("a command is read up to each limit and refused past it") {
  const auto nested = [](std::size_t depth) {
    return repeated("echo $(", depth) + "ls" + repeated(")", depth);
  };
  CHECK(outcome(nested(64)) == Holding{"allow: "});
  CHECK(outcome(nested(65)) ==
        "deny for good: it is nested more than 64 levels deep; put it in a file and run that");
  CHECK(outcome(repeated("ls;", 10'000)) == Holding{"allow: "});
  CHECK(outcome(repeated("ls;", 10'001)) == Holding{"more than 10,000 simple commands"});
  const std::string longest = "ls " + std::string((1U << 20U) - 3, 'x');
  CHECK(filter_in(CommandMode::gated).judge(longest).deciding.text.size() <= 2000);
  CHECK(outcome(longest) == Holding{"allow: "});
  CHECK(outcome(longest + "x") == Holding{"deny for good: it is longer than 1 MiB"});
  for (const char* opener : {"(", "{ ", "${x:-", "$((", "\"$(", "<(", "a=(", "if ", "f() { ", "env ", "eval ",
                             "case x in x) ", "function f ", "${a[", "find -exec "}) {
    CAPTURE(opener);
    CHECK(outcome(repeated(opener, 200) + "ls") == Holding{"deny for good"});
  }
  // Each level is read twice, first as arithmetic.
  CHECK(outcome(repeated("$((", 30) + "ls" + repeated(") )", 30)) == Holding{"ask: "});
  // Each `env` makes a part of all the words after it.
  const std::string wrapped = repeated("env ", 8) + "ls " + std::string(524'270, 'x');
  CHECK(outcome(wrapped) == Holding{"allow: "});
  CHECK(outcome(wrapped + "x") == Holding{"more than 4 MiB"});
}

}  // namespace sbx
