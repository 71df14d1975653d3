#include "daemon/network/http_parser.hpp"

#include "tests/catch.hpp"

namespace sbx {
namespace {

/// "whole", "unfinished" or "malformed".
std::string state_of(std::string_view body) {
  HttpParser<true> parser;
  std::string header = "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  REQUIRE_FALSE(parser.take_header(header));
  if (!parser.measure_chunks(body)) return "malformed";
  return parser.is_done() ? "whole" : "unfinished";
}

TEST_CASE("a chunked body is refused as soon as it is malformed") {
  CHECK(state_of("1\r\nx") == "unfinished");
  CHECK(state_of("zz\r\n") == "malformed");
  CHECK(state_of("1;a=\" \"\r\nx\r\n0\r\n\r\n") == "whole");
  CHECK(state_of("1;a=\"\n\"\r\nx\r\n0\r\n\r\n") == "malformed");
}

TEST_CASE("a chunk's line and a trailer's field have their limits", "[stated-limits]") {
  CHECK(state_of("1;" + std::string(131'070, 'a')) == "unfinished");
  CHECK(state_of("1;" + std::string(131'071, 'a')) == "malformed");
  CHECK(state_of("0\r\nX: " + std::string(65'533, 'a') + "\r\n\r\n") == "whole");
  CHECK(state_of("0\r\nX: " + std::string(65'534, 'a') + "\r\n\r\n") == "malformed");
}

}  // namespace
}  // namespace sbx
