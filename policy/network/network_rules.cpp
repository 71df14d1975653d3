#include "policy/network/network_rules.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "policy/lists.hpp"
#include "policy/network/services.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::string_view abstract_tree = "/@abstract/@";

const HostRule* find_rule(const std::vector<HostRule>& rules, Effect effect, const Destination& destination) {
  const auto rule = std::ranges::find_if(
      rules, [&](const HostRule& one) { return one.effect == effect && one.pattern.matches(destination); });
  return rule == rules.end() ? nullptr : &*rule;
}

NetworkDecision by_rule(const HostRule& rule) {
  return {rule.effect == Effect::allow, rule.key() + " " + rule.pattern.text() + " (" + rule.origin + ")"};
}

}  // namespace

NetworkDecision NetworkRules::decide(const Destination& destination) const {
  if (mode == NetworkMode::off) return {false, "the network is off"};
  if (const HostRule* rule = find_rule(hosts, Effect::deny, destination)) return by_rule(*rule);
  if (mode == NetworkMode::open) return {true, "the network is open"};
  if (const HostRule* rule = find_rule(hosts, Effect::allow, destination)) return by_rule(*rule);
  return {
      false,
      destination.host.is_local() ? "a local port that is not this session's" : "not among the allowed hosts",
      true};
}

NetworkDecision NetworkRules::decide_address(const Destination& named, const IpAddress& address) const {
  const Destination reached{Host::of(address), named.port};
  NetworkDecision decision = decide(reached);
  if (decision.allowed) return decision;
  if (!decision.grantable) return {false, "it leads to " + address.text() + ", and " + decision.reason};
  const auto pin = pinned.find(named.host.name);
  if (address.is_public() || (pin != pinned.end() && pin->second == address) ||
      (named.host.is_local() && address.is_loopback())) {
    return {true, "the name is allowed"};
  }
  return {false, "it leads to " + address.text() +
                     ", which is not public; allow that address, or put the name in network.hosts"};
}

NetworkDecision NetworkRules::decide_socket(std::string_view socket) const {
  const Decision decision = sockets.decide(socket_key(socket), Access::read);
  const FileRule* rule = decision.rule;
  if (rule == nullptr) return {false, "a socket outside this session", true};
  return {decision.allowed,
          (decision.allowed ? "allowUnixSockets " : "denied socket ") + socket_of_key(rule->pattern) + " (" +
              (rule->rank == Rank::locked ? "locked: " : "") + rule->origin + ")",
          rule->rank != Rank::locked};
}

NetworkDecision NetworkRules::decide_service(std::string_view name) const {
  const Decision decision = services.decide(service_key(name), Access::read);
  const FileRule* rule = decision.rule;
  if (rule == nullptr && contains(base_services(), name)) return {true, "a service that most programs need"};
  if (rule == nullptr) return {false, "not among the allowed services", true};
  return {decision.allowed,
          (decision.allowed ? "allowMachLookup " : "denied service ") + rule->pattern.substr(1) + " (" +
              rule->origin + ")",
          true};
}

bool NetworkRules::allows_everything() const {
  return mode == NetworkMode::open &&
         std::ranges::find(hosts, Effect::deny, &HostRule::effect) == hosts.end();
}

std::string socket_key(std::string_view socket) {
  if (!socket.starts_with('@')) return std::string(socket);
  // One component, so that a name covers no longer one.
  std::string key(abstract_tree);
  for (const char letter : socket.substr(1)) {
    const bool special = letter == '/' || letter == '%' || letter == '\0';
    key += special ? "%" + hexadecimal(static_cast<unsigned char>(letter), 2) : std::string(1, letter);
  }
  return key;
}

std::string socket_of_key(std::string_view key) {
  if (!key.starts_with(abstract_tree)) return std::string(key);
  std::string name(key.substr(abstract_tree.size() - 1));
  for (const auto& [escape, letter] : {std::pair{"%2f", "/"}, {"%00", "@"}, {"%25", "%"}})
    boost::algorithm::replace_all(name, escape, letter);
  return name;
}

}  // namespace sbx
