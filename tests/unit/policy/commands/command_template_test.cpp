#include "policy/commands/command_template.hpp"

#include <random>

#include "tests/catch.hpp"
#include "tests/unit/support/bash_folder.hpp"
#include "tests/unit/support/failure.hpp"

namespace sbx {
namespace {

std::string error_of(const std::string& text) {
  return policy_error_of([&] { static_cast<void>(CommandTemplate(text)); });
}

std::string random_value(std::mt19937& random) {
  constexpr std::string_view special = "'\"\\$`(){}*?[]~!#;&|<> \t\n-=\x01\x7f\x81\xe3";
  std::string value(random() % 12, ' ');
  for (char& letter : value) {
    letter = random() % 2 == 0 ? special[random() % special.size()] : static_cast<char>(1 + random() % 255);
  }
  return value;
}

}  // namespace

TEST_CASE("a template is filled with quoted words") {
  const CommandTemplate make("make {{target}} --out={{out-dir}}/x {{target}} {{files}}");
  CHECK(make.names() == std::vector<std::string>{"target", "out-dir", "files"});
  CHECK(make.fill({{"target", {"{{files}}"}}, {"out-dir", {"it's"}}, {"files", {"a b", ""}}}) ==
        R"(make '{{files}}' --out='it'"'"'s'/x '{{files}}' 'a b' '')");
}

TEST_CASE("other braces in a template are text") {
  const CommandTemplate list("docker ps --format '{{.Names}} {{json .}}' {{}}");
  CHECK(list.names().empty());
  CHECK(list.fill({}) == list.text());
}

TEST_CASE("a placeholder stands only where its value stays text") {
  for (const char* text : {"a '{{x}}'", "a \"{{x}}\"", "a $'{{x}}'", "a <<E\n{{x}}\nE", "a <<'E'\n{{x}}\nE",
                           "a # {{x}}", "a `b {{x}}`", "a ${y:-{{x}}}", "a $(({{x}}))", "(({{x}}))",
                           "a \\{{x}}", "a ${{x}}", "sh -c 'a {{x}}'", "a {{x}} '{{x}}'", "a[{{x}}]=1"}) {
    CAPTURE(text);
    CHECK(error_of(text) == Holding{"write it outside them"});
  }
  for (const char* text :
       {"{{x}} a",          "./{{x}}",           "env {{x}}",       "sudo {{x}}",       "eval a {{x}}",
        "sh -c {{x}}",      "bash <<< {{x}}",    "echo {{x}} | sh", "trap {{x}} EXIT",  "source {{x}}",
        "a <<{{x}}",        "[[ {{x}} -eq 1 ]]", "let {{x}}",       "y={{x}}; eval $y", "y={{x}}; a $((y))",
        "export {{x}}",     "PATH={{x}} a",      "a >&{{x}}",       "a {b,{{x}}}",      "$(echo {{x}})",
        "timeout {{x}} a b"}) {
    CAPTURE(text);
    CHECK(error_of(text) == Holding{"would not stay text"});
  }
  for (const char* text :
       {"a 'b'{{x}}\"c\"", "Y={{x}} a", "env Y={{x}} a", "a > {{x}}", "a <<< {{x}}", "a $(b {{x}})",
        "sh -c 'a \"$1\"' sh {{x}}", "timeout -- {{x}} a b", "a {{x}}/*.py", "PATH=bin:$PATH a {{x}}",
        "$CC {{x}}", "find {{files}} -name {{x}}", "cd {{x}} && a"}) {
    CAPTURE(text);
    CHECK(error_of(text) == "no error");
  }
  CHECK(error_of("a --in={{files}}") == Holding{"whole argument"});
  CHECK(error_of("a > {{files}}") == Holding{"whole argument"});
  CHECK(error_of("a @(b) {{x}}") == Holding{"must be understood whole"});
  CHECK(error_of("a 'b") == Holding{"unbalanced single quote"});
  CHECK(error_of(" ") == Holding{"is empty"});
}

TEST_CASE("a template is as like a command as their leading words") {
  const CommandTemplate test("cd web && CI=1 npm run test {{name}}");
  CHECK(test.likeness("npm run test x") == 3);
  CHECK(test.likeness("npm install") == 1);
  CHECK(test.likeness("yarn run test") == 0);
  CHECK(test.likeness("npm 'cut") == 0);
}

TEST_CASE("any bytes given as a value arrive as that one argument") {
  const BashFolder folder;
  const std::string other_shell = folder.link("dash") ? "dash" : "bash";
  const CommandTemplate show(R"(printf '%s\0' {{one}} --in={{two}}. {{files}} >&9)");
  std::mt19937 random(6);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
  for (int i = 0; i < 300; ++i) {
    TemplateValues values{{"one", {random_value(random)}}, {"two", {random_value(random)}}, {"files", {}}};
    std::string expected = values["one"][0] + '\0' + "--in=" + values["two"][0] + '.' + '\0';
    for (auto count = random() % 6; count > 0; --count) {
      expected += values["files"].emplace_back(random_value(random)) + '\0';
    }
    const std::string text = show.fill(values);
    CAPTURE(printable(text));
    CHECK(folder.run(text, i % 3 == 0 ? other_shell : "bash", i % 2 == 0 ? "C" : "C.UTF-8") == expected);
  }
}

}  // namespace sbx
