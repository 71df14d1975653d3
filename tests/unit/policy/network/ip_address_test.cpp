#include "policy/network/ip_address.hpp"

#include "tests/catch.hpp"

namespace sbx {
namespace {

IpAddress address(std::string_view text) { return IpAddress::parse(text).value(); }

void check_public(bool expected, std::initializer_list<const char*> texts) {
  for (const char* text : texts) {
    CAPTURE(text);
    CHECK(address(text).is_public() == expected);
  }
}

}  // namespace

TEST_CASE("every spelling of an IPv4 address is one value", "[network]") {
  const std::string text =
      GENERATE("127.0.0.1", "127.1", "127.0.1", "2130706433", "0x7f000001", "0X7F.1", "0177.0.0.01",
               "::ffff:127.0.0.1", "::FFFF:7f00:1", "0:0:0:0:0:ffff:7f00:1");
  CAPTURE(text);
  CHECK(address(text) == address("127.0.0.1"));
  CHECK(address(text).with_port(80) == "127.0.0.1:80");
}

TEST_CASE("an IPv6 address is written in its short form", "[network]") {
  CHECK(address("2001:0DB8:0:0:0:0:0:0001").text() == "2001:db8::1");
  CHECK(address("::1").with_port(80) == "[::1]:80");
  CHECK_FALSE(address("::1").is_v4());
}

TEST_CASE("an address with anything around it is none", "[network]") {
  const std::string text = GENERATE(as<std::string>{}, "", " 10.0.0.1", "10.0.0.1 x", "10.0.0.1\n",
                                    std::string("10.0.0.1\0x", 10), "10.0.0.256", "10.0.0.1.1", "10..1",
                                    "08.0.0.1", "4294967296", "[::1]", "fe80::1%lo", ":::", "cafe");
  CAPTURE(text);
  CHECK_FALSE(IpAddress::parse(text));
}

TEST_CASE("loopback and the unspecified address are known in both families", "[network]") {
  for (const char* text : {"127.0.0.0", "127.255.255.255", "::1"}) CHECK(address(text).is_loopback());
  for (const char* text : {"126.255.255.255", "128.0.0.0", "::", "::2", "1::1", "::127.0.0.1"})
    CHECK_FALSE(address(text).is_loopback());
  for (const char* text : {"0.0.0.0", "0", "::", "::ffff:0:0"}) CHECK(address(text).is_unspecified());
  for (const char* text : {"0.0.0.1", "::1", "1::"}) CHECK_FALSE(address(text).is_unspecified());
}

TEST_CASE("each special IPv4 range ends where it should", "[network]") {
  // The address before the range, its first, its last, and the one after it.
  using Edges = std::array<const char*, 4>;
  const auto [before, first, last, after] =
      GENERATE(Edges{"9.255.255.255", "10.0.0.0", "10.255.255.255", "11.0.0.0"},
               Edges{"100.63.255.255", "100.64.0.0", "100.127.255.255", "100.128.0.0"},
               Edges{"126.255.255.255", "127.0.0.0", "127.255.255.255", "128.0.0.0"},
               Edges{"169.253.255.255", "169.254.0.0", "169.254.255.255", "169.255.0.0"},
               Edges{"172.15.255.255", "172.16.0.0", "172.31.255.255", "172.32.0.0"},
               Edges{"191.255.255.255", "192.0.0.0", "192.0.0.255", "192.0.1.0"},
               Edges{"192.167.255.255", "192.168.0.0", "192.168.255.255", "192.169.0.0"},
               Edges{"198.17.255.255", "198.18.0.0", "198.19.255.255", "198.20.0.0"});
  check_public(true, {before, after});
  check_public(false, {first, last});
}

TEST_CASE("multicast and reserved addresses are not public", "[network]") {
  check_public(false, {"0.0.0.0", "0.255.255.255", "224.0.0.0", "240.0.0.1", "255.255.255.255"});
  check_public(true, {"1.0.0.0", "223.255.255.255"});
}

TEST_CASE("no metadata service of a cloud is public", "[network]") {
  check_public(false, {"169.254.169.254", "169.254.170.2", "100.100.100.200", "192.0.0.192", "168.63.129.16",
                       "fd00:ec2::254"});
}

TEST_CASE("only global unicast is public in IPv6", "[network]") {
  check_public(false,
               {"::", "::1", "fe80::1", "fec0::1", "fc00::1", "fdff::1", "ff02::1", "100::1", "4000::"});
  check_public(true, {"2001:db8::1", "2600::1", "3ffe::1"});
}

TEST_CASE("an IPv4 address inside IPv6 keeps its class", "[network]") {
  check_public(false, {"::ffff:10.0.0.1", "64:ff9b::10.0.0.1", "64:ff9b::169.254.169.254",
                       "2002:7f00:1::", "2002:c0a8:101::1"});
  check_public(true, {"::ffff:203.0.113.7", "64:ff9b::203.0.113.7", "2002:cb00:7107::1"});
  // Where these lead depends on the network: the old compatible form, local NAT64 and Teredo.
  check_public(false, {"::203.0.113.7", "64:ff9b:1::203.0.113.7", "2001:0:cb00:7107::1"});
}

TEST_CASE("a prefix is compared to the bit", "[network]") {
  const IpAddress zero;
  for (unsigned bit = 0; bit < 128; ++bit) {
    IpAddress other;
    other.bytes.at(bit / 8) = static_cast<std::uint8_t>(0x80U >> (bit % 8));
    CAPTURE(bit);
    CHECK(zero.shares_prefix(other, bit));
    CHECK_FALSE(zero.shares_prefix(other, bit + 1));
  }
}

}  // namespace sbx
