#include "policy/load/document.hpp"

#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"

namespace sbx {
namespace {

std::string error_in(const std::string& text) {
  return policy_error_of([&] { parse_document(text, "p.json", Layer::user); });
}

std::string error_in_path(const std::string& path) {
  return error_in(R"({"filesystem": {"denyRead": [")" + path + R"("]}})");
}

}  // namespace

TEST_CASE("each file key makes its rule and remembers its line", "[policy]") {
  const std::string key =
      GENERATE("allowRead", "allowWrite", "allowDelete", "denyRead", "denyWrite", "denyDelete");
  const Document document =
      parse_document("{\"filesystem\": {\"" + key + "\": [\n\"a\",\n\"~/b\"]}}", "p.json", Layer::user);
  REQUIRE(document.rules.size() == 2);
  const WrittenRule& rule = document.rules[1];
  CHECK(FileRule{"", rule.effect, rule.access, Rank::ordinary, Layer::user, ""}.key() == key);
  CHECK(rule.path == "~/b");
  CHECK(rule.origin == "p.json:3");
}

TEST_CASE("a misspelt key is named with its file and line and the nearest key", "[policy]") {
  CHECK(error_in("{\n\"filesystem\": {\n\"denyWrit\": []}}") ==
        "p.json:3: filesystem.denyWrit: unknown key; the nearest valid one is filesystem.denyWrite");
  CHECK(error_in(R"({"fileSystem": {}})") ==
        "p.json:1: fileSystem: unknown key; the nearest valid one is filesystem");
  CHECK(error_in(R"({"env": {"alow": []}})") == Holding{"nearest valid one is env.allow"});
}

TEST_CASE("a key in the wrong place is told where it belongs", "[policy]") {
  CHECK(error_in(R"({"denyRead": []})") == Holding{"it belongs at filesystem.denyRead"});
  CHECK(error_in(R"({"filesystem.denyRead": []})") == Holding{"with one object for each part"});
}

TEST_CASE("the keys of built-in lists are unknown in a policy of the user", "[policy]") {
  const std::string text = GENERATE(R"({"rank": "locked"})", R"({"title": "x"})", R"({"include": []})",
                                    R"({"env": {"default": {}}})", R"({"ignoreUnlessFailed": {}})");
  CHECK(error_in(text) == Holding{"unknown key"});
}

TEST_CASE("a wrong type is named with the right one", "[policy]") {
  CHECK(error_in(R"({"filesystem": {"denyRead": "~/x"}})") ==
        R"(p.json:1: filesystem.denyRead: must be a list, not a string; write ["~/x"])");
  CHECK(error_in("{\"filesystem\": {\"denyRead\": [\"a\",\n7]}}") ==
        "p.json:2: filesystem.denyRead[1]: must be a string, not a number");
  CHECK(error_in(R"({"filesystem": {"sharedTemp": "no"}})") ==
        Holding{"must be true or false, not a string"});
  CHECK(error_in(R"({"filesystem": null})") == Holding{"must be an object, not null"});
  CHECK(error_in("[]") == "p.json:1: must be an object, not a list");
}

TEST_CASE("a bad command rule or declared command is named with its place", "[policy]") {
  const auto error_in_commands = [](const std::string& members) {
    return error_in(R"({"commands": {)" + members + "}}");
  };
  CHECK(error_in_commands(R"("deny": ["a *"], "declared": {"t:a": "make {{a}}"})") == "no error");
  CHECK(error_in_commands(R"("deny": ["a", "a; b"])") ==
        Holding{"p.json:1: commands.deny[1]: the command rule"});
  CHECK(error_in_commands(R"("declared": {"t": "make '{{a}}'"})") ==
        Holding{"commands.declared.t: the placeholder {{a}} is inside quotes"});
  CHECK(error_in_commands(R"("declared": {"-t": "make"})") == Holding{"a name must be 1 to 64 letters"});
  CHECK(error_in_commands(R"("unsandboxed": true)") == Holding{"commands.unsandboxed: must be a string"});
}

TEST_CASE("a newer version is reported before its unknown keys", "[policy]") {
  CHECK(error_in(R"({"future": 1, "version": 2})") ==
        Holding{"version: this release of sbx reads version 1 only"});
  CHECK(error_in(R"({"$schema": "x", "version": 1})") == "no error");
}

TEST_CASE("a path that cannot mean what was intended is refused", "[policy]") {
  CHECK(error_in_path("") == Holding{"an empty path"});
  CHECK(error_in_path("~/x ") == Holding{"begins or ends with a blank"});
  CHECK(error_in_path("~other/x") == Holding{"~ stands only for your own home"});
  CHECK(error_in_path("*.{pem,key}") == Holding{"{a,b} is no pattern here"});
  CHECK(error_in_path("a\\u0000b") == Holding{"NUL"});
  CHECK(error_in_path(std::string(4097, 'a')) == Holding{"longer than 4096 bytes"});
  CHECK(error_in_path(std::string(4096, 'a')) == "no error");
}

TEST_CASE("each number in a policy is taken up to its bound and refused past it", "[policy][stated-limits]") {
  const auto [before, after, bound, past] =
      GENERATE(table<std::string, std::string, std::string, std::string>({
          {R"({"approvals": {"timeout": )", "}}", "604800", "604801"},
          {R"({"commands": {"guardTimeout": )", "}}", "600", "601"},
          {R"({"limits": {"memoryMegabytes": )", "}}", "16", "15"},
          {R"({"limits": {"processes": )", "}}", "1", "0"},
          {R"({"actions": {"a": {"run": ["p"], "timeout": )", "}}}", "3600", "3601"},
          {R"({"actions": {"a": {"run": ["p"], "perMinute": )", "}}}", "600", "601"},
          {R"({"actions": {"a": {"run": ["p", "{{v}}"], "values": {"v": {"type": "line", "maxBytes": )",
           "}}}}}", "65536", "65537"},
      }));
  CAPTURE(before);
  CHECK(error_in(before + bound + after) == "no error");
  CHECK(error_in(before + past + after) == Holding{bound});
}

TEST_CASE("a policy has 10,000 rules in a list, and names of 64 letters", "[policy][stated-limits]") {
  const auto with_rules = [](int count) {
    std::string text = R"({"commands": {"deny": ["a")";
    while (--count > 0) text += R"(,"a")";
    return error_in(text + "]}}");
  };
  CHECK(with_rules(10'000) == "no error");
  CHECK(with_rules(10'001) == Holding{"more than 10,000"});
  const auto with_name = [](std::size_t size) {
    return error_in(R"({"commands": {"declared": {")" + std::string(size, 'a') + R"(": "make"}}})");
  };
  CHECK(with_name(64) == "no error");
  CHECK(with_name(65) == Holding{"1 to 64 letters"});
}

TEST_CASE("a comma between two variables is no brace pattern", "[policy]") {
  CHECK(error_in_path("${A}/x,y/${B}") == "no error");
}

TEST_CASE("an empty ignore rule or a bad name of a variable is refused", "[policy]") {
  CHECK(error_in(R"({"ignoreViolations": {"*": [""]}})") == Holding{"must not be empty"});
  CHECK(error_in(R"({"env": {"set": {"A=B": "c"}}})") == Holding{"not a name for a variable"});
}

TEST_CASE("an error shows no raw control character from the file", "[policy]") {
  CHECK(error_in(R"({"\u001b[2J\n": 1})") == Holding{R"(p.json:1: \x1b[2J\n: unknown key)"});
}

}  // namespace sbx
