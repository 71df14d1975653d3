#include "protocol/rpc/message.hpp"

#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"

namespace sbx {

TEST_CASE("a request may have a string for its id and no parameters", "[protocol]") {
  const Message message = parse_message(R"({"jsonrpc": "2.0", "id": "a", "method": "daemon.status"})");
  CHECK(message.method == "daemon.status");
  CHECK(message.body.empty());
  CHECK(result_line(message.id, {}) == "{\"jsonrpc\":\"2.0\",\"id\":\"a\",\"result\":{}}\n");
}

TEST_CASE("what is not one JSON object is a parse error", "[protocol]") {
  for (const std::string& line : std::vector<std::string>{"junk", "[]", "7", "{", "{} {}",
                                                          "{\"a\": \"\xff\"}", std::string(100'000, '[')}) {
    CAPTURE(line.substr(0, 20));
    CHECK(rpc_error_of([&] { parse_message(line); }) == Holding{"parse-error: "});
  }
}

TEST_CASE("a number that could not be written back is a parse error", "[protocol]") {
  CHECK(parse_object(R"({"a": [{"b": 1e300}]})").size() == 1);
  CHECK(rpc_error_of([] { parse_object(R"({"a": [{"b": -1e999}]})"); }) == Holding{"out of range"});
}

TEST_CASE("a line is UTF-8 whatever its strings hold", "[protocol]") {
  for (std::size_t before = 0; before < 17; ++before) {
    const std::string start = std::string(before, 'a') + "é";
    CHECK(json_line(json::array{start + "\xff"}) == "[\"" + start + "\ufffd\"]\n");
  }
}

TEST_CASE("an object that is not JSON-RPC is an invalid request", "[protocol]") {
  const std::string line =
      GENERATE(R"({"method": "m"})", R"({"jsonrpc": "1.0", "method": "m"})", R"({"jsonrpc": "2.0"})",
               R"({"jsonrpc": "2.0", "method": ""})", R"({"jsonrpc": "2.0", "method": 7})",
               R"({"jsonrpc": "2.0", "method": "m", "id": []})",
               R"({"jsonrpc": "2.0", "method": "m", "params": [1]})");
  CAPTURE(line);
  CHECK(rpc_error_of([&] { parse_message(line); }) == Holding{"invalid-request: "});
}

TEST_CASE("every error keeps its name across the wire", "[protocol]") {
  for (const std::string name : Names<Fault>::list) {
    const Message message = parse_message(error_line(1, {*named<Fault>(name), "bad \xff"}));
    REQUIRE(message.error.has_value());
    CHECK(std::string(name_of(message.error->fault())) == name);
    CHECK(std::string(message.error->what()) == "bad \\xff");
  }
}

TEST_CASE("an error of a newer daemon keeps its message", "[protocol]") {
  const Message message = parse_message(
      R"({"jsonrpc": "2.0", "id": 1, "error": {"code": -32000, "message": "why", "data": {"name": "new"}}})");
  REQUIRE(message.error.has_value());
  CHECK(message.error->fault() == Fault::internal_error);
  CHECK(std::string(message.error->what()) == "why");
}

}  // namespace sbx
