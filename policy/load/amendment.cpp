#include "policy/load/amendment.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include "policy/files/rule_path.hpp"
#include "policy/lists.hpp"
#include "policy/load/host_groups.hpp"
#include "policy/load/narrowing.hpp"
#include "policy/network/services.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {

namespace {

std::vector<FileRule> denial_rules(const Disk& disk, const FileRule& rule) {
  try {
    return resolve_denial(disk, rule);
  } catch (const PolicyError&) {
    // A directory on the way has been locked since. The denial must hold all the same, at its name.
    return {rule};
  }
}

bool lacks_one_of(const std::vector<std::string>& list, const std::vector<std::string>& wanted) {
  return std::ranges::any_of(wanted, [&](const std::string& item) { return !contains(list, item); });
}

/// Returns whether the grant is for a command, a login or a host.
bool add_pathless_rule(Policy& policy, const Grant& grant) {
  const auto& [right, target] = grant.permission;
  if (right == Right::command) {
    grant.effect == Effect::allow
        ? policy.commands.granted.push_back(target)
        : policy.commands.filter.deny.push_back(CommandRule::parse(target, "grant " + grant.id));
  } else if (right == Right::credential) {
    for (LoginPattern& pattern : LoginPattern::parse(target, true))
      policy.credentials.rules.push_back({std::move(pattern), grant.effect, "grant " + grant.id});
  } else if (right == Right::host) {
    for (const HostPattern& pattern : host_patterns(target, true))
      policy.network.hosts.push_back({pattern, grant.effect, "grant " + grant.id});
  } else {
    return false;
  }
  return true;
}

}  // namespace

Policy with_grants(Policy policy, const std::vector<Grant>& grants, const Disk& disk) {
  if (grants.empty()) return policy;
  std::vector<FileRule> files = policy.files.list();
  std::vector<FileRule> sockets = policy.network.sockets.list();
  std::vector<FileRule> services = policy.network.services.list();
  for (const Grant& grant : grants) {
    const auto& [right, target] = grant.permission;
    if (grant.is_silent || add_pathless_rule(policy, grant)) continue;
    const Layer layer = grant.span == Span::once ? Layer::once : Layer::grant;
    if (right == Right::service) {
      services.push_back(
          {service_key(target), grant.effect, Access::read, Rank::ordinary, layer, "grant " + grant.id});
      continue;
    }
    const std::string path = right == Right::socket ? socket_key(target) : target;
    const FileRule rule{grant.effect == Effect::allow ? escape_wildcards(path) : path,
                        grant.effect,
                        right == Right::socket ? Access::read : access_of(right),
                        Rank::ordinary,
                        layer,
                        "grant " + grant.id};
    append(right == Right::socket ? sockets : files,
           grant.effect == Effect::allow ? std::vector{rule} : denial_rules(disk, rule));
  }
  policy.files = FileRules(std::move(files));
  policy.network.sockets = FileRules(std::move(sockets));
  policy.network.services = FileRules(std::move(services));
  return policy;
}

bool Project::is_under(const Grant& grant) const {
  if (grant.span != Span::always) return !grant.workspace.empty() && is_within(workspace, grant.workspace);
  // A folder may have become a repository since.
  return grant.owner == every_project || grant.owner == git.common_directory || grant.owner == workspace ||
         (grant.effect == Effect::deny && identity != 0 && grant.identity == identity);
}

std::vector<Grant> Project::in_all_work_trees(std::vector<Grant> grants) const {
  std::set<std::string> trees(git.work_trees.begin(), git.work_trees.end());
  trees.insert(workspace);
  for (const Grant& grant : std::vector(grants)) {
    const std::string root = escape_wildcards(grant.workspace);
    if (grant.span != Span::always || root.empty() || grant.permission.right > Right::remove ||
        !is_within(grant.permission.target, root))
      continue;
    for (const std::string& tree : trees) {
      if (tree == grant.workspace) continue;
      grants.emplace_back(grant).permission.target.replace(0, root.size(), escape_wildcards(tree));
    }
  }
  return grants;
}

bool takes_away(const Policy& before, const Policy& after) {
  return takes_away(before.files, after.files) || takes_away(before.network.sockets, after.network.sockets) ||
         takes_away(before.network.services, after.network.services) ||
         rules_take_away(before.network.hosts, after.network.hosts,
                         [](const HostRule& rule) { return rule.pattern.text(); }) ||
         after.network.mode < before.network.mode ||
         lacks_one_of(after.environment.allow, before.environment.allow) ||
         lacks_one_of(before.environment.deny, after.environment.deny) ||
         !std::ranges::includes(after.environment.set, before.environment.set);
}

void require_narrowing(const Document& document) {
  std::vector<std::string> widening = narrowing_part(document).left_out;
  if (document.commands.mode.value_or(CommandMode::raw) != CommandMode::raw)
    std::erase_if(widening,
                  [](const std::string& setting) { return setting.starts_with("commands.allow "); });
  // A child's policy is laid over its parent's finished rules, where these could have no effect.
  if (widening.empty() && (document.shared_temp || document.git_common_directory)) {
    throw PolicyError(printable(document.file) + ": filesystem." +
                      (document.shared_temp ? "sharedTemp" : "allowGitCommonDir") +
                      ": a child session keeps its parent's setting; name the folders in denyWrite instead");
  }
  if (widening.empty()) return;
  const std::string key = widening.front().substr(0, widening.front().find(' '));
  throw PolicyError(printable(document.file) + ": " + key + ": a child session may only narrow; remove it");
}

Policy narrowed(Policy policy, const Policy& narrowing) {
  std::vector<FileRule> rules = policy.files.list();
  append(rules, narrowing.files.list());
  policy.files = FileRules(std::move(rules));
  policy.network.mode = std::min(policy.network.mode, narrowing.network.mode);
  append(policy.network.hosts, narrowing.network.hosts);
  policy.commands.narrow(narrowing.commands);
  append(policy.environment.deny, narrowing.environment.deny);
  append(policy.warnings, narrowing.warnings);
  policy.approvals.take(narrowing.approvals);
  policy.limits.take(narrowing.limits);
  if (narrowing.observe) policy.observe = narrowing.observe;
  return policy;
}

}  // namespace sbx
