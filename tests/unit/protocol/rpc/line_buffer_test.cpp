#include "protocol/rpc/line_buffer.hpp"

#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"

namespace sbx {

TEST_CASE("lines come out the same however the stream is cut", "[protocol]") {
  const std::string_view stream = "one\n\n \r\ntwo 2\r\nthree\nrest";
  for (std::size_t size = 1; size <= stream.size(); ++size) {
    LineBuffer buffer(8);
    std::vector<std::string> lines;
    for (std::size_t at = 0; at < stream.size(); at += size) {
      buffer.append(stream.substr(at, size));
      while (const auto line = buffer.next()) lines.emplace_back(*line);
    }
    CAPTURE(size);
    CHECK(lines == std::vector<std::string>{"one", "two 2", "three"});
  }
}

TEST_CASE("a line past the limit is refused even before it ends", "[protocol]") {
  LineBuffer buffer(4);
  buffer.append(GENERATE("1234\n12345", "1234\n12345\n"));
  CHECK(std::string(buffer.next().value_or("")) == "1234");
  CHECK(rpc_error_of([&] { buffer.next(); }) == "limit-exceeded: a line is longer than 4 bytes");
}

}  // namespace sbx
