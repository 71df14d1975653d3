#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sbx {

/// An IPv4 or IPv6 address. IPv4 is kept in its mapped form, so both spellings are one value.
struct IpAddress {
  std::array<std::uint8_t, 16> bytes{};

  /// From 4 or 16 bytes in network order.
  static IpAddress from_bytes(const void* data, std::size_t size);
  /// Also the short, octal and hexadecimal spellings of IPv4. No brackets, and no zone.
  static std::optional<IpAddress> parse(std::string_view text);

  [[nodiscard]] bool is_v4() const;
  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] bool is_unspecified() const;
  /// False for loopback, link-local, private, shared, multicast and reserved addresses, also inside IPv6.
  [[nodiscard]] bool is_public() const;
  /// Counted in the 128 bits of the mapped form.
  [[nodiscard]] bool shares_prefix(const IpAddress& other, unsigned bits) const;
  [[nodiscard]] std::string text() const;
  /// As in `127.0.0.1:80` or `[::1]:80`.
  [[nodiscard]] std::string with_port(std::uint16_t port) const;

  auto operator<=>(const IpAddress&) const = default;
};

}  // namespace sbx
