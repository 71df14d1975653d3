#include "policy/load/network_layers.hpp"

#include <algorithm>

#include "policy/files/rule_path.hpp"
#include "policy/lists.hpp"
#include "policy/network/services.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

/// Nothing, with a warning, if the rule cannot safely be followed.
std::optional<std::string> socket_pattern(const WrittenRule& rule, Policy& policy, const Setting& setting,
                                          const Disk& disk) {
  if (rule.path.starts_with('@')) return socket_key(rule.path);
  const auto leave_out = [&](const std::string& why) {
    policy.warnings.push_back(printable(rule.origin + ": network.allowUnixSockets: \"" + rule.path +
                                        "\" allows nothing, because " + why));
    return std::nullopt;
  };
  const ExpandedPath path = expand_path(
      rule.path, {setting.workspace, setting.homes.front(), &setting.environment, &policy.inputs});
  if (!path.unset_variable.empty()) return leave_out("$" + path.unset_variable + " is not set");
  LinkChain chain = resolve_pattern(disk, path.pattern);
  const auto planted = std::ranges::find_if(chain.links, [&](const std::string& link) {
    return is_within(link, setting.workspace) || policy.files.decide(link, Access::write).allowed;
  });
  if (planted != chain.links.end())
    return leave_out("commands can change the link " + *planted + "; name " + chain.target + " itself");
  return std::move(chain.target);
}

}  // namespace

void resolve_network(Policy& policy, const std::vector<const Document*>& layers, const Setting& setting,
                     const Disk& disk) {
  NetworkRules& network = policy.network;
  std::vector<FileRule> sockets;
  std::vector<FileRule> services;
  for (const Document* document : layers) {
    const NetworkMode wanted = document->network_mode.value_or(network.mode);
    network.mode = document->only_narrows ? std::min(wanted, network.mode) : wanted;
    append(network.hosts, document->hosts);
    for (const auto& [name, address] : document->pinned) network.pinned[name] = address;
    for (const WrittenRule& rule : document->services)
      services.push_back({service_key(rule.path), Effect::allow, Access::read, Rank::ordinary,
                          document->layer, rule.origin});
    for (const WrittenRule& rule : document->sockets) {
      if (auto pattern = socket_pattern(rule, policy, setting, disk)) {
        sockets.push_back(
            {std::move(*pattern), Effect::allow, Access::read, Rank::ordinary, document->layer, rule.origin});
      }
    }
  }
  for (const std::string& directory : setting.broker_sockets) {
    sockets.push_back({escape_wildcards(follow_links(disk, directory).target), Effect::deny, Access::read,
                       Rank::locked, Layer::profile, "sbx's own sockets"});
  }
  if (!setting.temporary_directory.empty() && !variable(setting.environment, "SSH_AUTH_SOCK").empty()) {
    sockets.push_back({escape_wildcards(child_path(setting.temporary_directory, agent_socket_prefix)) + "*",
                       Effect::allow, Access::read, Rank::ordinary, Layer::profile, "sbx's SSH agent"});
  }
  network.sockets = FileRules(std::move(sockets));
  network.services = FileRules(std::move(services));
}

}  // namespace sbx
