#include "policy/ip_address.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <cstring>

namespace sbx {
namespace {

constexpr std::array<std::uint8_t, 12> mapped_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

bool is_zero(std::uint8_t byte) { return byte == 0; }

}  // namespace

IpAddress IpAddress::from_bytes(const void* data, std::size_t size) {
  IpAddress address;
  std::ranges::copy(mapped_prefix, address.bytes.begin());
  std::memcpy(&address.bytes.at(address.bytes.size() - size), data, size);
  return address;
}

bool IpAddress::is_v4() const {
  return std::equal(mapped_prefix.begin(), mapped_prefix.end(), bytes.begin());
}

bool IpAddress::is_loopback() const {
  return is_v4() ? bytes[12] == 127 : std::all_of(bytes.begin(), bytes.end() - 1, is_zero) && bytes[15] == 1;
}

bool IpAddress::is_unspecified() const {
  return std::all_of(bytes.begin() + (is_v4() ? 12 : 0), bytes.end(), is_zero);
}

std::string IpAddress::text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  ::inet_ntop(is_v4() ? AF_INET : AF_INET6, &bytes.at(is_v4() ? 12 : 0), text.data(), text.size());
  return text.data();
}

std::string IpAddress::with_port(std::uint16_t port) const {
  return (is_v4() ? text() : "[" + text() + "]") + ":" + std::to_string(port);
}

}  // namespace sbx
