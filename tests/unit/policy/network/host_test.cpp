#include "policy/network/host.hpp"

#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"

namespace sbx {
namespace {

std::string spelt(std::string_view text, std::uint16_t default_port = 0) {
  const auto destination = Destination::parse(text, default_port);
  return destination ? destination->text() : "none";
}

bool matches(std::string_view pattern, std::string_view destination) {
  return HostPattern::parse(pattern, true).matches(Destination::parse(destination).value());
}

std::string error_in(std::string_view pattern, bool may_be_everything = false) {
  return policy_error_of([&] { HostPattern::parse(pattern, may_be_everything); });
}

}  // namespace

TEST_CASE("a host has one spelling", "[network]") {
  CHECK(spelt("API.Example.COM.:443") == "api.example.com:443");
  CHECK(spelt("_srv.a-b.3com") == "_srv.a-b.3com");
  CHECK(spelt("0x0a.1.:80") == "10.0.0.1:80");
  CHECK(spelt("[::FFFF:10.0.0.1]:80") == "10.0.0.1:80");
  CHECK(spelt("2001:DB8:0::1") == "[2001:db8::1]");
  CHECK(spelt("0.0.0.0:80") == "127.0.0.1:80");
  CHECK(spelt("[::]") == "[::1]");
}

TEST_CASE("a default port is used only where none is written", "[network]") {
  CHECK(spelt("example.com", 80) == "example.com:80");
  CHECK(spelt("example.com:65535", 80) == "example.com:65535");
  CHECK(spelt("[::1]", 80) == "[::1]:80");
  for (const char* port : {"", "0", "65536", "-1", "+80", "http", "80 "})
    CHECK(spelt(std::string("example.com:") + port, 80) == "none");
}

TEST_CASE("what a resolver could read otherwise is no host", "[network]") {
  const std::string text = GENERATE(
      as<std::string>{}, "", ".", ".example.com", "example.com..", "a..b", "a b", "a\r\nb", "a/b",
      std::string("a\0.example.com", 14), "u@example.com", "a%2eb", "*.example.com", "b\xc3\xbc.example",
      "1.2.3.4.5", "example.0x1f", "999.0.0.1", "[example.com]", "[10.0.0.1]", "[::1", "[fe80::1%lo]");
  CAPTURE(text);
  CHECK(spelt(text) == "none");
}

TEST_CASE("a name has the lengths of DNS", "[network]") {
  const std::string label(63, 'g');
  CHECK(Host::parse(label));
  CHECK_FALSE(Host::parse(label + "g"));
  const std::string longest = label + "." + label + "." + label + "." + label.substr(2);
  CHECK(Host::parse(longest + "."));
  CHECK_FALSE(Host::parse(longest + "g"));
}

TEST_CASE("a name matches itself and a wildcard all below", "[network]") {
  CHECK(matches("Example.com.", "example.COM:443"));
  CHECK_FALSE(matches("example.com", "a.example.com"));
  CHECK(matches("*.example.com", "a.example.com"));
  CHECK(matches("*.example.com", "a.b.example.com:22"));
  for (const char* other : {"example.com", "notexample.com", "a.example.com.test", "10.0.0.1"})
    CHECK_FALSE(matches("*.example.com", other));
}

TEST_CASE("a pattern with a port matches that port alone", "[network]") {
  CHECK(matches("example.com:443", "example.com:443"));
  CHECK_FALSE(matches("example.com:443", "example.com:80"));
  CHECK_FALSE(matches("example.com:443", "example.com"));
  CHECK(matches("*:25", "10.0.0.1:25"));
  CHECK_FALSE(matches("*:25", "example.com:26"));
}

TEST_CASE("a range matches its addresses in any spelling and no name", "[network]") {
  CHECK(matches("172.16.0.0/12", "172.31.255.255"));
  CHECK(matches("172.16.0.0/12", "[::ffff:ac10:1]:80"));
  CHECK_FALSE(matches("172.16.0.0/12", "172.32.0.0"));
  CHECK(matches("fd00::/8:443", "[fd12::1]:443"));
  CHECK_FALSE(matches("[fd00::]/8", "fe00::1"));
  CHECK_FALSE(matches("0.0.0.0/0", "2001:db8::1"));
  CHECK_FALSE(matches("::/0", "example.com"));
}

TEST_CASE("localhost is all of loopback", "[network]") {
  for (const char* local : {"localhost", "app.localhost", "127.0.0.1", "127.9.9.9", "::1", "0.0.0.0"})
    CHECK(matches("localhost", local));
  for (const char* other : {"localhost.example.com", "notlocalhost", "10.0.0.1"})
    CHECK_FALSE(matches("localhost", other));
  CHECK_FALSE(matches("127.0.0.1", "127.0.0.2"));
}

TEST_CASE("a pattern survives its own text and matches its example", "[network]") {
  const std::string text = GENERATE("example.com", "*.Example.com.:443", "10.1", "[::1]:80", "10.0.0.0/8:22",
                                    "0.0.0.0/0", "fd00::/8", "[fd00::]/8:443", "::ffff:10.0.0.0/104",
                                    "::ffff:10.0.0.0/64", "::/0", "*", "*:25");
  CAPTURE(text);
  const HostPattern pattern = HostPattern::parse(text, true);
  CHECK(HostPattern::parse(pattern.text(), true) == pattern);
  CHECK(pattern.matches(pattern.example()));
}

TEST_CASE("only a denial may match nearly everything", "[network]") {
  const std::string text =
      GENERATE("*", "*:443", "*.com", "*.COM.", "0.0.0.0/0", "10.0.0.0/0", "::/0", "::/64");
  CAPTURE(text);
  CHECK(error_in(text) == Holding{"would allow nearly everything"});
  CHECK(error_in(text, true) == "no error");
}

TEST_CASE("all below a private ending may be allowed", "[network]") {
  for (const char* text : {"*.test", "*.internal", "*.localhost"}) CHECK(error_in(text) == "no error");
}

TEST_CASE("a faulty pattern is told what to write", "[network]") {
  CHECK(error_in("https://example.com") == Holding{"is a URL; write only its host"});
  CHECK(error_in("b\xc3\xbc.example") == Holding{"write its xn-- form"});
  for (const char* text : {"example.com:0", "example.com:65536", "example.com:", "example.com:*"})
    CHECK(error_in(text) == Holding{"has no port from 1 to 65535"});
  for (const char* text : {"example.com/path", "10.0.0.0/33", "10.0.0.0/", "fd00::/129", "/8"})
    CHECK(error_in(text) == Holding{"is no range"});
  for (const char* text :
       {"", "*.", "**", "*example.com", "a.*.com", "*.*.com", ".example.com", "*.10.0.0.1"})
    CHECK(error_in(text) == Holding{"is no host"});
  CHECK(error_in("a\nb") == Holding{R"("a\nb" is no host)"});
}

TEST_CASE("a shortened range is an error and not another range", "[network]") {
  // As an address, 192.168 is 192.0.0.168. A denial would silently miss what it was written for.
  for (const char* text : {"10/8", "192.168/16", "192.168.1/24"})
    CHECK(error_in(text, true) == Holding{"is no range"});
}

}  // namespace sbx
