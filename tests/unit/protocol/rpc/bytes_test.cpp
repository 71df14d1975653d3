#include "protocol/rpc/bytes.hpp"

#include <boost/json/parse.hpp>

#include "protocol/rpc/message.hpp"
#include "tests/catch.hpp"

namespace sbx {

TEST_CASE("base64 gives the vectors of RFC 4648", "[protocol]") {
  const std::array encoded{"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
  for (std::size_t size = 0; size < encoded.size(); ++size) {
    const std::string bytes("foobar", size);
    CHECK(to_base64(bytes) == encoded.at(size));
    CHECK(from_base64(encoded.at(size)).value_or("refused") == bytes);
  }
}

TEST_CASE("malformed base64 is refused", "[protocol]") {
  for (const char* text : {"Z", "Zg", "Zg=", "Z===", "====", "Zg==Zg==", "Zm9\n", "Zm-_", "Zm9\xff"}) {
    CAPTURE(text);
    CHECK_FALSE(from_base64(text).has_value());
  }
}

TEST_CASE("text travels as a string and other bytes as base64", "[protocol]") {
  CHECK(json_line(encode_bytes("é\n")) == "\"é\\n\"\n");
  CHECK(json_line(encode_bytes("\xff")) == "{\"base64\":\"/w==\"}\n");
  CHECK(encode_bytes(std::string(4096, '\0')).is_object());
  CHECK(encode_bytes(std::string(4096, '\n')).is_string());
}

TEST_CASE("every byte survives the wire", "[protocol]") {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) {
    bytes += static_cast<char>(byte);
    const std::string line = notification_line("m", {{"data", encode_bytes(bytes)}});
    REQUIRE(line.find('\n') == line.size() - 1);
    REQUIRE(parse_message(line).fields().bytes("data") == bytes);
  }
}

TEST_CASE("no other value passes for bytes", "[protocol]") {
  for (const char* text : {"7", "null", "[]", "{}", R"({"base64": 7})", R"({"base64": "Zg==", "x": 1})"}) {
    CAPTURE(text);
    CHECK_FALSE(decode_bytes(json::parse(text)).has_value());
  }
}

}  // namespace sbx
