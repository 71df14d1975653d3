#include <random>

#include "tests/catch.hpp"
#include "tests/unit/support/bash_folder.hpp"
#include "tests/unit/support/command_rules.hpp"

namespace sbx {
namespace {

// In the shapes, C is a command, W a word, Q a command in single quotes and E a way to spell a forbidden one.
// Every loop ends, no function calls itself, and no path leaves the folder.
const std::vector<std::string> command_shapes{"good W",
                                              "good W W",
                                              "echo W",
                                              "tool log W",
                                              "tool W",
                                              "C; C",
                                              "C && C",
                                              "C || C",
                                              "C | C",
                                              "C & C",
                                              "C\nC",
                                              "( C )",
                                              "{ C; }",
                                              "! C",
                                              "if C; then C; else C; fi",
                                              "for v in W W; do C; done",
                                              "case W in a) C;; *) C;; esac",
                                              "v=W; C",
                                              "v=W good",
                                              "export v=W; C",
                                              "[[ W == W ]] || C",
                                              "[[ W -eq 1 ]]",
                                              "[ W = W ]",
                                              "test W W",
                                              "good > out W",
                                              "good <<< W",
                                              "{ good <<X\nW\nX\n}",
                                              "{ good <<'X'\nW\nX\n}",
                                              "{ good # W\n}",
                                              "env v=W good",
                                              "env W",
                                              "time C",
                                              "nohup good W",
                                              "timeout 60 W",
                                              "command W",
                                              "echo W | xargs good",
                                              "echo W | xargs tool",
                                              "bash -c Q",
                                              "sh -c Q",
                                              "bash <<< Q",
                                              "eval Q",
                                              "trap Q EXIT",
                                              "find . -maxdepth 0 -exec W \\;",
                                              "W",
                                              "E",
                                              "printf W W W",
                                              "read W <<< W",
                                              "declare -a l=W",
                                              "v='l[$(evil)]'; C",
                                              "v=evil; C",
                                              "v=push; C"};
const std::vector<std::string> word_shapes{
    "a",      "a",      "1",          "good",      "evil",     "push",    "-v",
    "'W'",    "\"W\"",  "WW",         "$v",        "\"$v\"",   "${v:-W}", "\"${u:-W}\"",
    "${v#W}", "$(C)",   "\"$(C)\"",   "`C`",       "<(C)",     "'E'",     "\"; E\"",
    "\\; E",  "'$(E)'", "\"\\$(E)\"", "$'\\'; E'", "$((1+2))", "$((v))",  "${l[v]}",
    "${!v}",  "${v@P}", "{W,W}",      "pu?h",      "a#",       "\\\nW",   "'l[$(evil)]'"};
const std::vector<std::string> forbidden{"evil", "e'v'il", "\\evil", "$'\\x65vil'", "ev\\\nil", "tool push"};
const std::vector<std::string> noise{"'", "\"", "\\", "\n", " ", "#", "$", "`", ";", ")", "}", "\\\n"};

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  /// Some get a stray character, to reach the corners where two readers could differ.
  std::string next() {
    std::string text = expand("C", 4);
    if (random_() % 4 == 0) text.insert(random_() % (text.size() + 1), pick(noise));
    return text;
  }

 private:
  const std::string& pick(const std::vector<std::string>& choices) {
    return choices[random_() % choices.size()];
  }

  std::string expand(const std::string& shape, int depth) {
    std::string text;
    for (std::size_t at = 0; at < shape.size(); ++at) {
      if (shape.compare(at, 4, "EXIT") == 0) return text + "EXIT";
      switch (shape[at]) {
        case 'C': text += depth == 0 ? "good" : expand(pick(command_shapes), depth - 1); break;
        case 'W': text += depth == 0 ? "a" : expand(pick(word_shapes), depth - 1); break;
        case 'Q': text += shell_word(expand("C", depth)); break;
        case 'E': text += pick(forbidden); break;
        default: text += shape[at];
      }
    }
    return text;
  }

  std::mt19937 random_;
};

bool has_forbidden(const std::string& record) {
  return record.find("ran evil") != std::string::npos || record.find("ran tool push.") != std::string::npos;
}

}  // namespace

TEST_CASE("whenever a shell string is allowed, real bash runs only allowed programs") {
  const BashFolder folder;
  for (const char* name : {"good", "evil", "tool"}) folder.add_stand_in(name);
  for (const char* name : {"sh", "env", "nohup", "timeout", "xargs", "find"}) folder.link(name);
  const CommandFilter filter{
      CommandMode::gated,
      rules_for_programs("good tool echo export [ test eval trap find printf read declare"),
      {},
      rules_of({"tool push *"})};
  constexpr int strings = 800;
  Generator generator(6);
  int allowed = 0;
  int recorded = 0;
  int caught = 0;
  for (int i = 0; i < strings; ++i) {
    const std::string text = generator.next();
    if (filter.judge(text).deciding.clearance == Clearance::allow) {
      const std::string record = folder.run(text);
      CAPTURE(text, record);
      CHECK_FALSE(has_forbidden(record));
      ++allowed;
      recorded += record.empty() ? 0 : 1;
    } else if (caught < 10 && has_forbidden(folder.run(text))) {
      ++caught;
    }
  }
  CHECK(allowed > strings / 5);
  CHECK(recorded > allowed / 2);
  CHECK(caught == 10);
}

}  // namespace sbx
