#include "policy/network/ip_address.hpp"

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

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  // The C library would stop at a NUL or a blank, and take what came before.
  if (text.find_first_not_of("0123456789abcdefABCDEFxX.:") != std::string_view::npos) return std::nullopt;
  const std::string plain(text);
  if (in_addr v4{}; ::inet_aton(plain.c_str(), &v4) == 1) return from_bytes(&v4, sizeof v4);
  if (in6_addr v6{}; ::inet_pton(AF_INET6, plain.c_str(), &v6) == 1) return from_bytes(&v6, sizeof v6);
  return std::nullopt;
}

bool IpAddress::shares_prefix(const IpAddress& other, unsigned bits) const {
  const unsigned whole = bits / 8;
  if (!std::equal(bytes.begin(), bytes.begin() + whole, other.bytes.begin())) return false;
  return bits % 8 == 0 ||
         (static_cast<unsigned>(bytes.at(whole) ^ other.bytes.at(whole)) >> (8 - (bits % 8))) == 0;
}

bool IpAddress::is_public() const {
  const auto within = [this](const char* base, unsigned bits) { return shares_prefix(*parse(base), bits); };
  if (is_v4()) {
    // The last is a cloud's service for its machines, at an address that looks public.
    constexpr auto special = std::to_array<std::pair<const char*, unsigned>>({{"0.0.0.0", 8},
                                                                              {"10.0.0.0", 8},
                                                                              {"100.64.0.0", 10},
                                                                              {"127.0.0.0", 8},
                                                                              {"169.254.0.0", 16},
                                                                              {"172.16.0.0", 12},
                                                                              {"192.0.0.0", 24},
                                                                              {"192.168.0.0", 16},
                                                                              {"198.18.0.0", 15},
                                                                              {"224.0.0.0", 3},
                                                                              {"168.63.129.16", 32}});
    return std::ranges::none_of(special,
                                [&](const auto& range) { return within(range.first, 96 + range.second); });
  }
  // NAT64 and 6to4 lead to the IPv4 address that they hold.
  if (within("64:ff9b::", 96)) return from_bytes(&bytes[12], 4).is_public();
  if (within("2002::", 16)) return from_bytes(&bytes[2], 4).is_public();
  return within("2000::", 3) && !within("2001::", 32);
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
