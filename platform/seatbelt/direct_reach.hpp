#pragma once

#include <cstdint>
#include <map>

#include "policy/network/network_rules.hpp"

namespace sbx::seatbelt {

/// What commands may connect to without the proxy. A profile knows no host but `localhost`.
struct DirectReach {
  bool everything = false;
  bool other_ports = false;             ///< Whether the local ports that are not listed are open.
  std::map<std::uint16_t, bool> ports;  ///< Local ones that rules name, and whether each is open.

  static DirectReach of(const NetworkRules& network);
  [[nodiscard]] bool is_open(std::uint16_t port) const;
  [[nodiscard]] bool includes(const DirectReach& other) const;
};

}  // namespace sbx::seatbelt
