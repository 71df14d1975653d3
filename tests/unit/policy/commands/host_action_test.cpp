#include "policy/commands/host_action.hpp"

#include "policy/commands/declared_call.hpp"
#include "policy/text.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"

namespace sbx {
namespace {

HostAction declared(const std::string& run, const std::string& values) {
  const std::string text = R"({"do": {"run": [)" + run + R"(], "values": {)" + values + "}}}";
  return read_host_actions(parse_json_file(text, "p.json")).at("do");
}

std::string error_of(const std::string& run, const std::string& values) {
  return policy_error_of([&] { declared(run, values); });
}

/// The words between bars, or why there are none.
std::string filled(const HostAction& action, const TemplateValues& values) {
  try {
    return join(action.fill("do", values), "|");
  } catch (const CallError& error) {
    return error.what();
  }
}

bool takes(const std::string& type, const std::string& text) {
  return filled(declared(R"("p", "v={{v}}")", R"("v": )" + type), {{"v", {text}}}) == "p|v=" + text;
}

}  // namespace

TEST_CASE("each type of an action's value takes what it says", "[actions]") {
  using Texts = std::vector<std::string>;
  const auto check = [](const std::string& type, const Texts& good, const Texts& bad) {
    CAPTURE(type);
    for (const std::string& text : good) CHECK(takes(type, text));
    for (const std::string& text : bad) CHECK_FALSE(takes(type, text));
  };
  check(R"("word")", {"a", "0", "fix/a-b_c.d", std::string(256, 'a')},
        {"", "-a", "/a", ".a", "a/../b", "a b", "a:b", "\xc3\xa9", std::string(257, 'a')});
  check(R"("line")", {"", "a\tb $(c)", "\xc3\xa9"},
        {"a\n", "a\r", "\x1b[0m", "\x7f", "\xff", std::string(1, '\0')});
  check(R"("line")", {std::string(256, 'a')}, {std::string(257, 'a')});
  check(R"("integer")", {std::string(256, '0')}, {std::string(257, '0')});
  check(R"("text")", {"a\r\nb", std::string(16'384, 'a')}, {"\x1b", "\xff", std::string(16'385, 'a')});
  check(R"("integer")", {"0", "18446744073709551615"}, {"", "-1", "+1", "1.5", "1 ", "18446744073709551616"});
  check(R"({"choices": ["a", "b c"]})", {"a", "b c"}, {"", "b", "A"});
  check(R"({"type": "line", "maxBytes": 2})", {"ab"}, {"abc"});
}

TEST_CASE("a value cannot become an option", "[actions]") {
  const std::string lines = R"("a": "line", "b": "line")";
  const TemplateValues option{{"a", {""}}, {"b", {GENERATE("-rf", "@file")}}};
  const std::string& text = option.at("b").front();
  CHECK(filled(declared(R"("p", "{{a}}", "{{b}}")", lines), option) == Holding{"must not start with - or @"});
  CHECK(filled(declared(R"("p", "{{a}}{{b}}")", lines), option) == Holding{"must not start with - or @"});
  CHECK(filled(declared(R"("p", "{{a}}", "--", "{{b}}")", lines), option) == "p||--|" + text);
  CHECK(filled(declared(R"("p", "{{a}}--b={{b}}")", lines), option) == "p|--b=" + text);
}

TEST_CASE("the user's own choices and defaults may be options", "[actions]") {
  const HostAction action = declared(R"("p", "{{a}}", "{{b}}")",
                                     R"("a": {"choices": ["-v"]}, "b": {"type": "line", "default": "-"})");
  CHECK(filled(action, {{"a", {"-v"}}}) == "p|-v|-");
  CHECK(action.usage("do") == "sbxctl action do --value a=-v [--value b=<line>]");
}

TEST_CASE("a value is given once, and is not searched for placeholders", "[actions]") {
  const HostAction action = declared(R"("p", "{{a}}", "{{ a }}{{}}{a}")", R"("a": "line")");
  CHECK(filled(action, {{"a", {"{{a}}"}}}) == "p|{{a}}|{{ a }}{{}}{a}");
  CHECK(filled(action, {}) == Holding{"is missing; use: sbxctl action do"});
  CHECK(filled(action, {{"a", {"1", "2"}}}) == Holding{"must be given once"});
  CHECK(filled(action, {{"a", {"1"}}, {"b", {"1"}}}) == Holding{"is unknown"});
}

TEST_CASE("an action cannot take its program or its code from a value", "[actions]") {
  const std::string line = R"("a": "line")";
  CHECK(error_of(R"("/bin/{{a}}")", line) == Holding{"the program cannot be a value"});
  for (const std::string start :
       {R"("sh", "-c")", R"("bash", "-euc", "--")", R"("node", "--eval")", R"("perl", "-e")"}) {
    CHECK(error_of(start + R"(, "echo {{a}}")", line) == Holding{"would be read as code"});
    CHECK(error_of(start + R"(, "code", "{{a}}")", line) == "no error");
  }
}

TEST_CASE("an action's placeholders and values must agree", "[actions]") {
  const std::string run = R"("p", "{{a}}")";
  CHECK(error_of(run, "") == Holding{"{{a}} has no type"});
  CHECK(error_of(run, R"("a": "word", "b": "word")") == Holding{"has no {{b}}"});
  CHECK(error_of(run, R"("a": {"type": "integer", "default": "x"})") == Holding{"must be a whole number"});
  CHECK(error_of(run, R"("a": {"type": "word", "choices": ["x"]})") == Holding{"not both"});
  CHECK(error_of("", "") == Holding{"must name a program"});
  CHECK(error_of(run, R"("a": {})") == "no error");
}

}  // namespace sbx
