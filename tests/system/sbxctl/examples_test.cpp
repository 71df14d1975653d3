// The examples of the README and the manual, typed into a shell. tests/programs/example-scene sets each up.
// In a `console` block the output must be the one shown, where "..." stands for any text. In an `sh` block
// each line must succeed. A block after "<!-- not run: needs ... -->" is only parsed.

#include <array>
#include <filesystem>
#include <regex>

#include "policy/text.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/site.hpp"
#include "tests/support/terminal.hpp"

namespace sbx::test {
namespace {

struct Step {
  std::string command;
  std::string output{};
};

struct Example {
  std::string page;
  std::string language;
  std::string text{};
  std::string policy{};  ///< The page's last one before it.
  bool is_run = true;
};

/// What the person types while a command that holds the text `command` runs.
struct Reply {
  const char* command;
  const char* cue;
  const char* keys;
};

constexpr std::array<Reply, 4> replies{{{"--ask", "Enter denies: ", "s"},
                                        {"sbxctl approve", "Enter denies: ", "\x03"},
                                        {"sbxctl trust", "[y/N] ", "y\n"},
                                        {"sbxctl attach", "at work", "\x1d"}}};

std::vector<Example> examples_in(const std::string& page, const std::string& text) {
  std::vector<Example> examples;
  std::optional<Example> open;
  std::string policy;
  std::string previous;
  for (const std::string& line : split(text, '\n')) {
    if (!line.starts_with("```")) {
      if (open) open->text += line + "\n";
    } else if (!open) {
      open = {page, line.substr(3), "", policy, !previous.starts_with("<!-- not run: needs ")};
    } else {
      if (open->language == "jsonc") policy = open->text;
      if (open->language == "sh" || open->language == "console") examples.push_back(*open);
      open.reset();
    }
    if (!line.empty()) previous = line;
  }
  return examples;
}

std::vector<Example> all_examples() {
  std::vector<Example> examples;
  for (const auto& file : std::filesystem::directory_iterator(stage().tools)) {
    if (file.path().extension() != ".md") continue;
    for (const Example& example : examples_in(file.path().filename(), read_file(file.path())))
      examples.push_back(example);
  }
  return examples;
}

std::vector<Step> steps_of(const Example& example) {
  std::vector<Step> steps;
  for (const std::string& line : split(trim(example.text), '\n')) {
    if (example.language == "sh") {
      steps.push_back({line});
    } else if (line.starts_with("$ ")) {
      steps.push_back({line.substr(2)});
    } else {
      steps.at(steps.size() - 1).output += line + "\n";
    }
  }
  return steps;
}

/// The lines as a person sees them, without what differs from one time to the next.
std::string steady(std::string text) {
  static const std::vector<std::pair<std::regex, std::string>> changes{
      {std::regex("[^\n]*\r\x1b\\[K"), ""},
      {std::regex("\x1b\\[[?0-9]*[a-z]|\x1b\\(B|[\r\x18\x0f]"), ""},
      {std::regex(" +\n"), "\n"},
      {std::regex(R"(\d{4}-\d\d-\d\dT[\d:.]+Z)"), "TIME"},
      {std::regex(R"(\b\d+ m?s\b *)"), "DURATION "},
      {std::regex(R"(process \d+)"), "process N"},
      {std::regex(R"(sbxd \d[\d.]*)"), "sbxd VERSION"},
      {std::regex(R"(sbx-[0-9a-f]{8}-\w{6})"), "sbx-RANDOM"}};
  for (const auto& [pattern, replacement] : changes) text = std::regex_replace(text, pattern, replacement);
  return text;
}

bool fits(std::string shown, const std::string& printed) {
  // Of a notice, only the refused target and the remedy's command count. Its wording has tests of its own.
  shown = std::regex_replace(shown, std::regex(R"(\[sbx\] Refused: (\w+ \S+).*)"), "[sbx] ...$1...");
  shown = std::regex_replace(shown, std::regex(R"(\[sbx\] .*sbxctl allow .*)"), "[sbx] ...sbxctl allow ...");
  const std::string literal = std::regex_replace(shown, std::regex(R"([\\^$.|?*+()[\]{}])"), R"(\$&)");
  return std::regex_match(printed,
                          std::regex(std::regex_replace(literal, std::regex(R"((\\\.){3})"), R"([\s\S]*)")));
}

/// A user called me, in a shell in ~/app.
class Reader {
 public:
  explicit Reader(const Example& example) : first_(steps_of(example).front().command) {
    box_.prepare("git init -q --template= ~/app");
    box_.directory = box_.home + "/app";
    box_.environment["PATH"].insert(0, box_.home + "/.local/bin:");
    box_.environment.insert(
        {{"SHELL", "/bin/bash"}, {"TERM", "dumb"}, {"SSH_AUTH_SOCK", box_.outside + "/agent"}});
    write_file(box_.home + "/.bashrc", "set +o emacs; set -o pipefail; PS1='<status $?>$ '\n");
    write_file(box_.home + "/shown.jsonc", example.policy);
    write_file(box_.home + "/shown.sh", example.text);
    scene("before");
    terminal_.resize(50, 250);
    shell_.emplace(terminal_.start(box_, "bash -i"));
    terminal_.read_until(">$ ");
  }

  void scene(const std::string& moment) {
    const int status = box_.bare("example-scene " + moment + " " + shell_word(first_)).status;
    INFO(moment << " the example: " << read_file(box_.home + "/scene.log"));
    REQUIRE(status == 0);
  }

  Finished enter(const std::string& command) {
    terminal_.type(command + "\n");
    terminal_.read_until("\n");
    std::string screen;
    for (const Reply& reply : replies) {
      if (command.find(reply.command) == std::string::npos) continue;
      screen += terminal_.read_until(reply.cue);
      terminal_.type(reply.keys);
    }
    screen += terminal_.read_until("<status ");
    screen.erase(screen.rfind('<'));
    for (const auto& [real, shown] :
         {std::pair{box_.home, "/home/me"}, {box_.runtime, "/run/user/1000/sbx"}}) {
      for (std::size_t at = 0; (at = screen.find(real)) != std::string::npos;)
        screen.replace(at, real.size(), shown);
    }
    return {std::stoi(terminal_.read_until(">$ ")), steady(screen), "", {}};
  }

 private:
  std::string first_;
  Sandbox box_;
  Terminal terminal_;
  std::optional<Child> shell_;
};

void try_out(const Example& example) {
  Reader reader(example);
  // A script is saved, and tried by the scene.
  for (const Step& step : example.text.starts_with("#!") ? std::vector<Step>() : steps_of(example)) {
    const Finished entered = reader.enter(step.command);
    INFO("$ " << step.command << "\n" << entered.out);
    CHECK((example.language == "sh" ? entered.status == 0 : fits(steady(step.output), entered.out)));
  }
  reader.scene("after");
}

/// Each call of sbxctl in the line, up to where the shell takes over.
Words calls_in(const std::string& line) {
  static const std::regex call(R"((?:^|[\s(/])sbxctl ((?:'[^']*'|"[^"]*"|[^'"|&;<>()#])*))");
  Words calls;
  const std::string code = line.substr(0, line.find(" # "));
  for (std::sregex_iterator match(code.begin(), code.end(), call), end; match != end; ++match)
    calls.push_back(match->str(1));
  return calls;
}

/// Returns the name of the command.
std::string check_parses(Sandbox& box, const std::string& call) {
  const Finished parsed = box.bare("run=r1; parse-command " + call);
  INFO("sbxctl " << call << ": " << parsed.err);
  CHECK(parsed.status == 0);
  return std::string(trim(parsed.out));
}

TEST_CASE("each example of the guide does what it shows", "[docs]") {
  const std::vector<Example> examples = examples_in("guide.md", read_file(stage().tools + "/guide.md"));
  REQUIRE(examples.size() >= 10);
  for (const Example& example : examples) {
    DYNAMIC_SECTION(example.text.substr(0, example.text.find('\n'))) {
      REQUIRE(example.is_run);
      if (Sandbox box; example.text.find("npm ") != std::string::npos && !has_programs(box, {"npm"})) return;
      try_out(example);
    }
  }
}

TEST_CASE("the examples of the other pages do what they show", "[docs]") {
  std::vector<Example> examples = all_examples();
  std::erase_if(examples,
                [](const Example& example) { return !example.is_run || example.page == "guide.md"; });
  REQUIRE(examples.size() >= 8);
  for (const Example& example : examples) {
    DYNAMIC_SECTION(example.page << ": " << example.text.substr(0, example.text.find('\n'))) {
      try_out(example);
    }
  }
}

TEST_CASE("the manual's examples that cannot run here are parsed", "[docs]") {
  Sandbox box;
  Words commands;
  for (const Example& example : all_examples()) {
    if (example.is_run) continue;
    for (const Step& step : steps_of(example)) {
      for (const std::string& call : calls_in(step.command)) commands.push_back(check_parses(box, call));
    }
  }
  CHECK_THAT(join(commands, ","), mentions("service install") && mentions("review"));
}

TEST_CASE("each command's help has examples of it that parse", "[docs]") {
  Sandbox box;
  const Words commands = split(
      trim(box.bare(R"(sbxctl manual | sed -nE 's/^[.]SS ..sbxctl ([a-z]+( [a-z]+)?).*/\1/p')").out), '\n');
  REQUIRE(commands.size() >= 40);
  for (const std::string& command : commands) {
    const std::string help = box.ctl(split(command + " --help", ' ')).out;
    for (const std::string& line : split(trim(help.substr(help.find("\nExamples:\n") + 11)), '\n')) {
      CAPTURE(command, line);
      CHECK(check_parses(box, calls_in(line).at(0)) == command);
    }
  }
}

TEST_CASE("a wrong example would be noticed", "[docs]") {
  CHECK(fits("a (b)\n...\nd ...\n", "a (b)\nc\nc\nd e\n"));
  CHECK_FALSE(fits("a.c\n", "abc\n"));
  CHECK_FALSE(fits("a\n", "a\nb\n"));
  CHECK_FALSE(fits("[sbx] Refused: write /a (why)\n", "[sbx] Refused: write /b (why)\n"));
  Sandbox box;
  for (const char* call : {"servce install", "logs", "ps --al", "run --ask --background true"})
    CHECK(box.bare(std::string("parse-command ") + call).status == 2);
}

}  // namespace
}  // namespace sbx::test
