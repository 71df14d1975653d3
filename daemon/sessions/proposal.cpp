#include "daemon/sessions/proposal.hpp"

#include "platform/posix/host_disk.hpp"
#include "platform/protection/file_decision.hpp"
#include "policy/files/rule_path.hpp"
#include "policy/lists.hpp"
#include "policy/load/host_groups.hpp"
#include "policy/logins/login_use.hpp"
#include "policy/network/services.hpp"
#include "policy/path.hpp"
#include "policy/protection/protection.hpp"
#include "policy/secrets/secrets.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"
#include "protocol/messages/violation_json.hpp"

namespace sbx {

Permission narrowest_permission(std::string_view kind, std::string_view operation, std::string target) {
  if (kind == name_of(Kind::file)) return {named<Right>(operation).value(), std::move(target)};
  if (kind == name_of(Kind::command)) return {Right::command, std::move(target)};
  if (kind == name_of(Kind::credential)) return {Right::credential, std::move(target)};
  if (kind == name_of(Kind::service)) return {Right::service, std::move(target)};
  return {kind == name_of(Kind::socket) ? Right::socket : Right::host, std::move(target)};
}

std::optional<Permission> propose(const Violation& violation, const std::string& home) {
  constexpr std::size_t longest_path = 4096;
  if (violation.obstacle == Obstacle::fixed || violation.target.size() > longest_path ||
      contains(violation.target, '\0'))
    return std::nullopt;
  if (!violation.grant.empty() && violation.kind == Kind::credential)
    return Permission{Right::credential, violation.grant};
  Permission permission =
      narrowest_permission(name_of(violation.kind), violation.operation, violation.target);
  if (const HostGroup* group = violation.kind == Kind::network ? group_of(violation.target) : nullptr)
    permission.target = group->name;
  if (violation.kind != Kind::file || violation.obstacle != Obstacle::no_rule ||
      (!violation.grant.empty() && !has_random_name(violation.target)))
    return permission;
  if (std::string directory = parent_path(violation.target); !is_shared_folder(directory, home))
    permission.target = std::move(directory);
  return permission;
}

bool is_worth_keeping(const Permission& permission, const std::string& home) {
  if (permission.right > Right::remove) return true;
  if (is_shared_folder(permission.target, home)) return false;
  return !has_random_name(permission.target) || host_disk().exists(permission.target);
}

std::optional<Violation> refusal_of(const Policy& policy, const Permission& permission) {
  if (permission.right == Right::command) {
    const PartDecision part = policy.commands.judge(permission.target).deciding;
    return part.clearance == Clearance::allow ? std::nullopt : std::optional(command_violation(part));
  }
  if (permission.right == Right::host) {
    for (const HostPattern& pattern : host_patterns(permission.target, true)) {
      if (const NetworkDecision decision = policy.network.decide(pattern.example()); !decision.allowed)
        return host_violation(pattern.example(), decision);
    }
    return std::nullopt;
  }
  if (permission.right == Right::credential) {
    const NetworkDecision decision = policy.credentials.decide(permission.target);
    if (decision.allowed) return std::nullopt;
    const LoginUse use{LoginPattern::parse(permission.target, true).front().example()};
    Violation violation = use.violation(decision);
    violation.grant = permission.target;
    return violation;
  }
  if (permission.right == Right::socket) {
    const NetworkDecision decision = policy.network.decide_socket(permission.target);
    return decision.allowed ? std::nullopt : std::optional(socket_violation(permission.target, decision));
  }
  if (permission.right == Right::service) {
    const NetworkDecision decision = policy.network.decide_service(permission.target);
    return decision.allowed ? std::nullopt : std::optional(service_violation(permission.target, decision));
  }
  const Access access = access_of(permission.right);
  const auto protecting = protecting_rule(policy.files, policy.protection, permission.target, access);
  const Decision decision =
      protecting ? Decision{access, false, &*protecting} : policy.files.decide(permission.target, access);
  return decision.allowed ? std::nullopt : std::optional(file_violation(permission.target, decision));
}

bool can_be_remembered(const std::string& command) {
  constexpr std::size_t longest = 4096;
  return command.size() <= longest && mask_secrets(command).text == command;
}

Kind kind_of(Right right) {
  if (right == Right::command) return Kind::command;
  if (right == Right::credential) return Kind::credential;
  if (right == Right::service) return Kind::service;
  if (right == Right::host) return Kind::network;
  return right == Right::socket ? Kind::socket : Kind::file;
}

std::string operation_of(Right right) {
  if (right == Right::command) return "run";
  if (right == Right::credential) return "write";
  if (right == Right::service) return "lookup";
  return std::string(kind_of(right) == Kind::file ? name_of(right) : "connect");
}

Permission read_permission(const Fields& params, const std::string& directory, Effect effect) {
  constexpr std::size_t longest = 4096;
  const auto right = params.choice<Right>("operation");
  const std::string target = params.text("target");
  if (target.empty() || target.size() > longest) Fields::fail("target", "must have 1 to 4,096 bytes");
  if (right == Right::command) {
    if (!can_be_remembered(target))
      Fields::fail("target", "holds a secret, and grants are stored; use a rule with *");
    if (effect == Effect::deny) CommandRule::parse(target, "");
    return {right, target};
  }
  if (right == Right::service) {
    check_service_name(target, effect == Effect::deny);
    return {right, target};
  }
  if (right == Right::credential) {
    std::vector<std::string> patterns;
    for (const LoginPattern& pattern : LoginPattern::parse(target, effect == Effect::deny))
      patterns.push_back(pattern.text());
    return {right, join(patterns, " and ")};
  }
  if (right == Right::host) {
    const std::vector<HostPattern> patterns = host_patterns(target, effect == Effect::deny);
    return {right, target.starts_with('@') ? target : patterns.front().text()};
  }
  if (right == Right::socket && target.starts_with('@')) return {right, target};
  if (target.starts_with('~'))
    Fields::fail("target",
                 "starts with a ~ that no shell has filled in; give the path without quotes round the ~");
  if (effect == Effect::deny) {
    const std::string pattern = tidy_path(absolute_path(escape_wildcards(directory), target));
    resolve_pattern(host_disk(), pattern);
    return {right, pattern};
  }
  // Deleting a link leaves its target alone.
  const std::string path = absolute_path(directory, target);
  return {right, right == Right::remove ? real_entry(host_disk(), path) : real_path(path)};
}

std::string grant_command(const Permission& permission, const std::string& session, const std::string& home) {
  const std::string& target = permission.target;
  const bool under_home =
      permission.right != Right::command && home != "/" && target != home && is_within(target, home);
  return "sbxctl allow " + std::string(name_of(permission.right)) + " " +
         (under_home ? "~/" + shell_word(target.substr(home.size() + 1)) : shell_word(target)) +
         " --session " + session;
}

}  // namespace sbx
