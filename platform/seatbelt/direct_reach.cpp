#include "platform/seatbelt/direct_reach.hpp"

#include <algorithm>

namespace sbx::seatbelt {
namespace {

/// Seatbelt cannot tell one local address from another, so a denial of any closes the port.
bool opens_locally(const NetworkRules& network, std::uint16_t port) {
  std::vector<Host> hosts{*Host::parse("127.0.0.1"), Host::of(*IpAddress::parse("::1"))};
  for (const HostRule& rule : network.hosts) {
    const Host host = rule.pattern.example().host;
    if (rule.effect == Effect::deny && host.is_local()) hosts.push_back(host);
  }
  bool open = false;
  for (const Host& host : hosts) {
    const NetworkDecision decision = network.decide({host, port});
    if (!decision.allowed && !decision.grantable) return false;
    open = open || decision.allowed;
  }
  return open;
}

}  // namespace

DirectReach DirectReach::of(const NetworkRules& network) {
  DirectReach reach{network.is_unfiltered(), opens_locally(network, 0), {}};
  for (const HostRule& rule : network.hosts) {
    const std::uint16_t port = rule.pattern.example().port;
    if (port != 0 && !reach.ports.contains(port)) reach.ports[port] = opens_locally(network, port);
  }
  return reach;
}

bool DirectReach::is_open(std::uint16_t port) const {
  const auto named = ports.find(port);
  return named == ports.end() ? other_ports : named->second;
}

bool DirectReach::includes(const DirectReach& other) const {
  const auto is_kept = [&](const auto& named) { return is_open(named.first) || !other.is_open(named.first); };
  return everything >= other.everything && other_ports >= other.other_ports &&
         std::ranges::all_of(ports, is_kept) && std::ranges::all_of(other.ports, is_kept);
}

}  // namespace sbx::seatbelt
