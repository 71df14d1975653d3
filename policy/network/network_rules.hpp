#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "policy/files/file_rules.hpp"
#include "policy/names.hpp"
#include "policy/network/host.hpp"

namespace sbx {

/// From the narrowest.
enum class NetworkMode : std::uint8_t { off, allowlist, open };

template <>
struct Names<NetworkMode> {
  static constexpr std::array list{"off", "allowlist", "open"};
};

struct HostRule {
  HostPattern pattern;
  Effect effect;
  std::string origin;

  [[nodiscard]] std::string key() const {
    return effect == Effect::allow ? "allowedDomains" : "deniedDomains";
  }
};

struct NetworkDecision {
  bool allowed;
  std::string reason;
  bool grantable = false;  ///< For a refusal: whether the user's yes could change it.
};

struct NetworkRules {
  NetworkMode mode = NetworkMode::allowlist;
  std::vector<HostRule> hosts;
  std::map<std::string, IpAddress> pinned;  ///< The key `hosts`: names that are not looked up.
  /// A Unix socket may be reached if its `socket_key` may be read under these.
  FileRules sockets;
  /// A Mach service may be looked up if its `service_key` may be read under these.
  FileRules services{};

  /// The one decision on a host or a port of this machine. A denial wins, whatever its layer.
  [[nodiscard]] NetworkDecision decide(const Destination& destination) const;
  /// The second decision, on an address that an allowed name has led to.
  [[nodiscard]] NetworkDecision decide_address(const Destination& named, const IpAddress& address) const;
  /// For a real path, or `@` and an abstract name.
  [[nodiscard]] NetworkDecision decide_socket(std::string_view socket) const;
  [[nodiscard]] NetworkDecision decide_service(std::string_view name) const;
  /// Whether no connection needs judging, so that commands may use the machine's own resolver and routes.
  [[nodiscard]] bool is_unfiltered() const { return allows_everything() && pinned.empty(); }
  /// Open, and with no denial. Only then may datagrams leave, since where they go cannot be judged.
  [[nodiscard]] bool allows_everything() const;
};

/// Gives abstract names a place among paths.
std::string socket_key(std::string_view socket);
std::string socket_of_key(std::string_view key);

}  // namespace sbx
