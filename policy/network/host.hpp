#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "policy/network/ip_address.hpp"

namespace sbx {

/// A name or an address, in one spelling.
struct Host {
  std::string name;  ///< In lower case and without a trailing dot; empty for an address.
  std::optional<IpAddress> address;

  /// The unspecified address is taken as loopback, where the kernel would lead it.
  static Host of(const IpAddress& address);
  /// Takes every spelling of an address that the C library does. Nothing if it is neither that nor a name.
  static std::optional<Host> parse(std::string_view text);

  /// This machine, by address or as `localhost`.
  [[nodiscard]] bool is_local() const;
  /// An IPv6 address has brackets.
  [[nodiscard]] std::string text() const;

  auto operator<=>(const Host&) const = default;
};

struct Destination {
  Host host;
  std::uint16_t port = 0;  ///< 0 stands for every port.

  /// From `host`, `host:port` or `[address]:port`.
  static std::optional<Destination> parse(std::string_view text, std::uint16_t default_port = 0);
  [[nodiscard]] std::string text() const;

  auto operator<=>(const Destination&) const = default;
};

/// `name`, `*.name`, an address or a range, each with an optional port. `localhost` is all of loopback.
class HostPattern {
 public:
  /// Throws a PolicyError that says what to write. Only where `may_be_everything` are `*` and its like taken.
  static HostPattern parse(std::string_view text, bool may_be_everything);

  /// A destination with every port is matched only by a pattern without one.
  [[nodiscard]] bool matches(const Destination& destination) const;
  [[nodiscard]] std::string text() const;
  /// One destination that it matches.
  [[nodiscard]] Destination example() const;

  bool operator==(const HostPattern&) const = default;

 private:
  enum class Form : std::uint8_t { exact, subdomains, range, everything };

  Form form_ = Form::exact;
  Destination base_;
  unsigned prefix_bits_ = 128;
};

}  // namespace sbx
