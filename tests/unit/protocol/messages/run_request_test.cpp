#include "protocol/messages/run_request.hpp"

#include "protocol/rpc/message.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"

namespace sbx {
namespace {

RunRequest request_of(const std::string& members) {
  const json::object object = parse_object(R"({"cwd": "/w", )" + members + "}");
  return read_run_request(Fields(object));
}

std::string error_in(const std::string& members) {
  return rpc_error_of([&] { request_of(members); });
}

}  // namespace

TEST_CASE("a run request needs only a directory and a command", "[protocol]") {
  const RunRequest request = request_of(R"("argv": ["echo", "a b"])");
  CHECK(command_text(request.command) == "echo 'a b'");
  CHECK(request.umask == 022);
  CHECK_FALSE(request.has_input);
  CHECK_FALSE(request.timeout.has_value());
  CHECK_FALSE(request.session.name.has_value());
}

TEST_CASE("a run request keeps bytes that are not UTF-8", "[protocol]") {
  RunRequest sent;
  sent.command = std::vector<std::string>{"cat", "\xff", ""};
  sent.session.directory = "/caf\xe9";
  sent.session.environment = {{"A", "b=\xfe"}, {"EMPTY", ""}};
  sent.session.options.policy_text = std::string("{\0}\0", 4);
  const RunRequest got =
      read_run_request(parse_message(request_line(1, "run.start", to_json(sent))).fields());
  CHECK(command_text(got.command) == command_text(sent.command));
  CHECK(got.session.directory == sent.session.directory);
  CHECK(got.session.environment == sent.session.environment);
  CHECK(got.session.options == sent.session.options);
}

TEST_CASE("a run request that contradicts itself is refused", "[protocol]") {
  CHECK(error_in(R"("shell": "x", "argv": ["x"])") == Holding{"only one of them"});
  CHECK(error_in(R"("argv": [])") == Holding{"must name a program"});
  CHECK(error_in(R"("shell": "x", "umask": 512)") == Holding{"from 0 to 511"});
  CHECK(error_in(R"("shell": "x", "env": ["NAME"])") == Holding{"NAME=VALUE"});
  CHECK(error_in(R"("shell": "x", "session": {"policyFile": "/p", "policyText": "{}"})") ==
        Holding{"excludes"});
  CHECK(error_in(R"("shell": "x", "session": {"profil": "p"})") == Holding{R"("profil" is unknown)"});
}

TEST_CASE("the name of a session is safe as a file name and as a shell word", "[protocol]") {
  const auto error_for = [](const std::string& name) {
    return error_in(R"("shell": "x", "session": ")" + name + "\"");
  };
  CHECK(error_for("Agent-1.a_b:c@d+e") == "no error");
  for (const std::string& name :
       std::vector<std::string>{"", "..", "a/b", "-a", "a b", "$a", std::string(129, 'a')}) {
    CAPTURE(name);
    CHECK(error_for(name) == Holding{"1 to 128 letters"});
  }
}

TEST_CASE("a declared command's value is one text or a list", "[protocol]") {
  const RunRequest request = request_of(R"("declared": "t", "values": {"a": "x y", "files": ["b", "c"]})");
  CHECK(request.declared.value_or(DeclaredCall()).values ==
        TemplateValues{{"a", {"x y"}}, {"files", {"b", "c"}}});
  CHECK(error_in(R"("declared": "t", "shell": "x")") == Holding{"only one of them"});
  CHECK(error_in(R"("shell": "x", "values": {})") == Holding{R"(is only for "declared")"});
  CHECK(error_in(R"("declared": "t", "values": {"a": 1})") == Holding{"invalid-params"});
}

TEST_CASE("only true with a reason asks to leave the sandbox", "[protocol][promise-1]") {
  CHECK(request_of(R"("shell": "x", "unsandboxed": true, "reason": "why")").unsandboxed);
  CHECK_FALSE(request_of(R"("shell": "x", "unsandboxed": false)").unsandboxed);
  for (const std::string value : {R"("true")", "1", "[true]", "{}"})
    CHECK(error_in(R"("shell": "x", "reason": "why", "unsandboxed": )" + value) ==
          Holding{R"("unsandboxed")"});
  CHECK(error_in(R"("shell": "x", "unsandboxed": true)") == Holding{R"("reason")"});
  CHECK(error_in(R"("shell": "x", "unsandboxed": true, "reason": " ")") == Holding{"must say why"});
  CHECK(error_in(R"("declared": "t", "unsandboxed": true, "reason": "why")") == Holding{"excludes"});
}

TEST_CASE("the limits of shaped output have defaults and bounds", "[protocol]") {
  CHECK_FALSE(request_of(R"("shell": "x")").shape.has_value());
  CHECK(request_of(R"("shell": "x", "shape": {})").shape == OutputLimits{1000, 2000, 40'000});
  CHECK(request_of(R"("shell": "x", "shape": {"lines": 3})").shape == OutputLimits{3, 2000, 40'000});
  CHECK(error_in(R"("shell": "x", "shape": {"lines": 2})") == Holding{"from 3 to"});
  CHECK(error_in(R"("shell": "x", "shape": {"line": 9})") == Holding{"is unknown"});
}

TEST_CASE("each size in a request is taken up to its bound and refused past it",
          "[protocol][stated-limits]") {
  const auto [key, least, most] = GENERATE(table<std::string, int, int>(
      {{"lines", 3, 1'000'000}, {"lineLength", 40, 1'000'000}, {"bytes", 200, 4 << 20}}));
  const std::string range = "from " + std::to_string(least) + " to " + std::to_string(most);
  for (const int value : {least - 1, least, most, most + 1}) {
    CHECK(error_in(R"("shell": "x", "shape": {")" + key + "\": " + std::to_string(value) + "}") ==
          Holding{value == least || value == most ? "no error" : range});
  }
}

TEST_CASE("a session's name has 128 letters, and a reason 2,000 bytes", "[protocol][stated-limits]") {
  const auto with = [](const std::string& key, std::size_t size) {
    return error_in(R"("shell": "x", )" + key + ": \"" + std::string(size, 'a') + '"');
  };
  CHECK(with(R"("session")", 128) == "no error");
  CHECK(with(R"("session")", 129) == Holding{"1 to 128 letters"});
  CHECK(with(R"("unsandboxed": true, "reason")", 2000) == "no error");
  CHECK(with(R"("unsandboxed": true, "reason")", 2001) == Holding{"1 to 2,000 bytes"});
}

}  // namespace sbx
