#include "daemon/network/client_hello.hpp"

#include "tests/catch.hpp"
#include "tests/unit/support/binary_message.hpp"

namespace sbx {
namespace {

// RFC 8446, 4.1.2 and 5.1; RFC 6066, 3
std::string extension(std::size_t type, const std::string& data) {
  return number_bytes(type, 2) + with_length(2, data);
}

std::string name_entry(const std::string& name) { return '\0' + with_length(2, name); }
std::string server_name(const std::string& name) { return extension(0, with_length(2, name_entry(name))); }

std::string fixed_part() {
  return "\3\3" + std::string(32, 'r') + with_length(1, "session") + with_length(2, "\x13\1") +
         with_length(1, number_bytes(0, 1));
}

std::string handshake(const std::string& body) { return "\1" + with_length(3, body); }
std::string hello(const std::string& extensions) {
  return handshake(fixed_part() + with_length(2, extensions));
}

std::string records(const std::string& message, std::size_t size = 16384) {
  std::string bytes;
  for (std::size_t at = 0; at < message.size(); at += size)
    bytes += "\x16\3\1" + with_length(2, message.substr(at, size));
  return bytes;
}

std::string reading(const std::string& bytes) {
  constexpr std::array states{"incomplete", "not TLS", "malformed", "no name"};
  const ClientHello greeting = read_tls_greeting(bytes);
  return greeting.server_name ? greeting.server_name->text()
                              : states.at(static_cast<std::size_t>(greeting.state));
}

}  // namespace

TEST_CASE("the server name is found among other extensions", "[network]") {
  const std::string bytes =
      records(hello(extension(21, server_name("decoy.test")) + server_name("A.Test.") + extension(43, "")));
  CHECK(reading(bytes) == "a.test");
  CHECK(reading(bytes + "\x17\3\3 early data") == "a.test");
}

TEST_CASE("a greeting may name no server", "[network]") {
  CHECK(reading(records(hello(extension(43, "x")))) == "no name");
  CHECK(reading(records(handshake(fixed_part()))) == "no name");
}

TEST_CASE("a greeting is read in records of any size", "[network]") {
  const std::string message = hello(server_name("a.test"));
  for (std::size_t size = 1; size <= message.size(); ++size) {
    CAPTURE(size);
    CHECK(reading(records(message, size)) == "a.test");
  }
}

TEST_CASE("a greeting cut at any length is incomplete", "[network]") {
  const std::string bytes =
      records(hello(server_name("a.test") + extension(43, "x")), GENERATE(1U, 7U, 1000U));
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    CAPTURE(size);
    CHECK(reading(bytes.substr(0, size)) == "incomplete");
  }
}

TEST_CASE("a whole message whose parts end early is malformed", "[network]") {
  const std::string name = server_name("a.test");
  const std::string body = fixed_part() + with_length(2, name);
  for (std::size_t size = 0; size < body.size(); ++size) {
    CAPTURE(size);
    if (size != fixed_part().size()) CHECK(reading(records(handshake(body.substr(0, size)))) == "malformed");
    if (size > 0 && size < name.size()) CHECK(reading(records(hello(name.substr(0, size)))) == "malformed");
  }
}

TEST_CASE("a greeting with two names is malformed", "[network]") {
  const std::string first = name_entry("a.test");
  const std::string second = name_entry("b.test");
  for (const std::string& extensions :
       {server_name("a.test") + server_name("b.test"), extension(0, with_length(2, first + second)),
        extension(0, with_length(2, first) + with_length(2, second))})
    CHECK(reading(records(hello(extensions))) == "malformed");
}

TEST_CASE("a server name that is no host is malformed", "[network]") {
  for (const std::string& name :
       std::vector<std::string>{"", "a b", "a.test:443", std::string("a.test\0b", 8)})
    CHECK(reading(records(hello(server_name(name)))) == "malformed");
  CHECK(reading(records(hello(extension(0, with_length(2, "\1" + with_length(2, "a.test")))))) ==
        "malformed");
}

TEST_CASE("no other record may come before or inside the greeting", "[network]") {
  const std::string message = hello(server_name("a.test"));
  const std::string alert = "\x15\3\1" + with_length(2, "\1Z");
  CHECK(reading(alert + records(message)) == "malformed");
  CHECK(reading(records(message.substr(0, 9)) + alert + records(message.substr(9))) == "malformed");
  CHECK(reading("\x16\3\1" + with_length(2, "") + records(message)) == "malformed");
  CHECK(reading(records("\2" + message.substr(1))) == "malformed");
}

TEST_CASE("a greeting that never ends is given up", "[network]") {
  const std::string bytes = records(handshake(std::string(2 * max_greeting_bytes, 'x')));
  CHECK(reading(bytes.substr(0, max_greeting_bytes - 1)) == "incomplete");
  CHECK(reading(bytes.substr(0, max_greeting_bytes)) == "malformed");
}

TEST_CASE("other protocols are told from TLS by their first two bytes", "[network]") {
  for (const std::string& bytes : std::vector<std::string>{"G", "SSH-2.0-x\r\n", "\xff", {'\0'}, "\x16\x16"})
    CHECK(reading(bytes) == "not TLS");
}

}  // namespace sbx
