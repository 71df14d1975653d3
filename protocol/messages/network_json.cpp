#include "protocol/messages/network_json.hpp"

#include <boost/json/value.hpp>

#include "policy/policy_error.hpp"
#include "protocol/messages/rule_json.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx {
namespace {

HostPattern read_pattern(const Fields& rule) {
  try {
    return HostPattern::parse(rule.text("host"), true);
  } catch (const PolicyError& error) {
    Fields::fail("host", error.what());
  }
}

IpAddress read_address(const Fields& pin) {
  const auto address = IpAddress::parse(pin.text("address"));
  if (!address) Fields::fail("address", "must be an IP address");
  return *address;
}

}  // namespace

json::object to_json(const NetworkRules& rules) {
  json::array hosts;
  for (const HostRule& rule : rules.hosts) {
    hosts.push_back({{"effect", name_of(rule.effect)},
                     {"host", rule.pattern.text()},
                     {"origin", encode_bytes(rule.origin)}});
  }
  json::array pinned;
  for (const auto& [name, address] : rules.pinned)
    pinned.push_back({{"name", name}, {"address", address.text()}});
  json::array sockets;
  for (const FileRule& rule : rules.sockets.list()) sockets.push_back(to_json(rule));
  json::array services;
  for (const FileRule& rule : rules.services.list()) services.push_back(to_json(rule));
  return {{"mode", name_of(rules.mode)},
          {"rules", std::move(hosts)},
          {"hosts", std::move(pinned)},
          {"sockets", std::move(sockets)},
          {"services", std::move(services)}};
}

NetworkRules read_network_rules(const Fields& fields) {
  NetworkRules rules;
  rules.mode = fields.choice<NetworkMode>("mode");
  for (const Fields& rule : fields.objects("rules")) {
    rules.hosts.push_back({read_pattern(rule), rule.choice<Effect>("effect"), rule.text("origin")});
  }
  for (const Fields& pin : fields.objects("hosts")) rules.pinned[pin.text("name")] = read_address(pin);
  std::vector<FileRule> sockets;
  for (const Fields& rule : fields.objects("sockets")) sockets.push_back(read_file_rule(rule));
  rules.sockets = FileRules(std::move(sockets));
  std::vector<FileRule> services;
  for (const Fields& rule : fields.objects("services")) services.push_back(read_file_rule(rule));
  rules.services = FileRules(std::move(services));
  return rules;
}

}  // namespace sbx
