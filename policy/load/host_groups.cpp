#include "policy/load/host_groups.hpp"

#include <algorithm>

#include "policy/lists.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"

namespace sbx {

const HostGroup* group_named(const std::string& name) {
  const auto group = std::ranges::find(catalogue().groups, name, &HostGroup::name);
  return group != catalogue().groups.end() ? &*group : nullptr;
}

const HostGroup* group_of(const std::string& destination) {
  const auto wanted = Destination::parse(destination, 443);
  for (const HostGroup& group : catalogue().groups) {
    if (wanted && wanted->port == 443 && contains(group.hosts, wanted->host.name)) return &group;
  }
  return nullptr;
}

std::vector<HostPattern> host_patterns(const std::string& text, bool may_be_everything) {
  if (!text.starts_with('@')) return {HostPattern::parse(text, may_be_everything)};
  std::vector<HostPattern> patterns;
  if (const HostGroup* group = group_named(text)) {
    for (const std::string& host : group->hosts) patterns.push_back(HostPattern::parse(host + ":443", false));
    return patterns;
  }
  std::vector<std::string> names;
  for (const HostGroup& group : catalogue().groups) names.push_back(group.name);
  throw PolicyError("no such registry; they are " + join(names, ", "));
}

}  // namespace sbx
