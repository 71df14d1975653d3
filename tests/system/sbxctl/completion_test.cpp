// The completion scripts, with the tab key in real shells.

#include "policy/text.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/terminal.hpp"

namespace sbx::test {
namespace {

// Ctrl-T prints the line between << and >>, and drops it.
constexpr const char* bash_keys = R"(
  show() { printf '<%s%s>\n' "<$READLINE_LINE" '>'; READLINE_LINE=; }
  bind -x '"\C-t": show'; PS1='ready '; source ~/script)";
constexpr const char* zsh_keys = R"(
  show() { printf '<%s%s>\n' "<$BUFFER" '>'; BUFFER=; }
  zle -N show; bindkey -e; bindkey '^T' show; PS1='ready '; autoload -Uz compinit)";

/// Returns the command that starts it.
std::string set_up(Sandbox& box, const std::string& shell) {
  const std::string name = split(shell, ' ').front();
  box.prepare("sbxctl completion " + name + " > ~/script");
  if (name == "bash") {
    const std::string library = shell == "bash" ? "" : "source /usr/share/bash-completion/bash_completion";
    write_file(box.home + "/rc", library + bash_keys);
    return "bash --rcfile ~/rc -i";
  }
  if (name == "zsh") {
    box.prepare("mkdir ~/functions; cp ~/script ~/functions/_sbxctl");
    write_file(box.home + "/.zshrc",
               std::string(zsh_keys) + (shell == "zsh" ? "; compinit -uD; source ~/script"
                                                       : "; fpath+=~/functions; compinit -uD"));
    return "zsh -di";
  }
  // With that folder there, fish does not start to read all manual pages in the background.
  box.prepare(
      "mkdir -p ~/.local/share/fish/generated_completions ~/.config/fish/completions\n"
      "cp ~/script ~/.config/fish/completions/sbxctl.fish");
  write_file(box.home + "/.config/fish/config.fish", R"(
    set fish_autosuggestion_enabled 0; function fish_prompt; echo 'ready '; end
    bind \ct 'printf "<%s%s>\n" "<"(commandline) ">"; commandline ""')");
  return "fish -i";
}

const std::vector<std::pair<std::string, std::string>>& completions() {
  static const std::vector<std::pair<std::string, std::string>> typed_and_added{
      {"doc", "tor"},
      {"--vers", "ion"},
      {"sess", "ion"},
      {"service unin", "stall"},
      {"help policy sug", "gest"},
      {"run --unsa", "ndboxed"},
      {"run --profile stri", "ct"},
      {"run --profile=stri", "ct"},
      {"session profile min", "e"},
      {"doctor --backend bub", "blewrap"},
      {"log --verdict den", "ied"},
      {"allow --session a:b wri", "te"},
      {"request prof", "ile"},
      {"allow host example.com:443 --alw", "ays"},
      {"completion fi", "sh"},
      {"run --policy thing-fi", "le"},
      {"run --policy=thing-fi", "le"},
      {"run --workspace thing-f", "older/"},
      {"check read thing-fi", "le"},
      {"undo r1 thing-fi", "le"},
      {"check host thing-fi", ""},
      {"run --session thing-fi", ""},
      {"run -- example-sc", "ene"},
      {"run --value a=b --tty example-sc", "ene"},
      {"run -- cat thing-fi", "le"},
      {"run -- unknown-program --unsa", ""}};
  return typed_and_added;
}

TEST_CASE("the tab key completes sbxctl in each shell and starts no daemon") {
  const std::string shell = GENERATE("bash", "bash with bash-completion", "zsh", "zsh from fpath", "fish");
  Sandbox box;
  box.environment["TERM"] = "xterm";
  box.prepare(
      "mkdir -p thing-folder ~/.config/sbx/profiles; touch thing-file ~/.config/sbx/profiles/mine.json");
  Terminal terminal;
  terminal.resize(50, 200);
  const Child child = terminal.start(box, set_up(box, shell));
  terminal.read_until("ready ");
  for (const auto& [typed, added] : completions()) {
    CAPTURE(shell);
    terminal.type("sbxctl " + typed + "\t\x14");
    terminal.read_until("<<sbxctl ");
    const std::string line = terminal.read_until(">>");
    CHECK(std::string(trim(line.substr(0, line.size() - 2))) == typed + added);
  }
  CHECK_FALSE(exists(box.runtime));
}

TEST_CASE("the fixed choices that are offered are accepted") {
  Sandbox box;
  for (const Words& start : {Words{"log", "--type"}, Words{"log", "--verdict"}, Words{"completion"},
                             Words{"policy", "validate", "--profile"}}) {
    const Words lines = split(trim(box.ctl(Words{"complete", "--"} + start + Words{""}).out), '\n');
    REQUIRE(lines.size() > 3);
    for (std::size_t i = 1; i < lines.size(); ++i) {
      CAPTURE(start, lines[i]);
      CHECK(box.ctl(start + Words{std::string(trim(lines[i]))}).status == 0);
    }
    CHECK(box.ctl(start + Words{"other"}).status != 0);
  }
}

}  // namespace
}  // namespace sbx::test
