#include <boost/json/value.hpp>
#include <cmath>

#include "daemon/handlers/broker.hpp"
#include "daemon/handlers/handlers.hpp"
#include "daemon/report/description.hpp"
#include "daemon/sessions/proposal.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/protection/file_decision.hpp"
#include "policy/lists.hpp"
#include "policy/load/amendment.hpp"
#include "policy/load/host_groups.hpp"
#include "policy/load/policy_advice.hpp"
#include "policy/policy_error.hpp"
#include "policy/secrets/secrets.hpp"
#include "policy/text.hpp"
#include "protocol/messages/network_json.hpp"
#include "protocol/messages/rule_json.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::handle {
namespace {

using Answer = std::function<json::object(const PolicySource&, const LoadedPolicy&, const Policy& in_force)>;

/// Answers from the files as they are now, and opens no session.
void answer_from_files(Broker& broker, PolicySource source, const Responder& responder, Answer answer) {
  const auto result = std::make_shared<json::object>();
  broker.loop.offload(
      [result, source = std::move(source), answer = std::move(answer),
       grants = broker.grants.all()]() mutable {
        const LoadedPolicy loaded = source.load();
        std::erase_if(grants, [&](const Grant& grant) { return !loaded.project.is_under(grant); });
        *result =
            answer(source, loaded,
                   with_grants(loaded.policy, loaded.project.in_all_work_trees(without_overruled(grants)),
                               host_disk()));
      },
      responder.then([result, responder] { responder.reply(std::move(*result)); }));
}

/// Answers from the policy that a run with the same request would be under.
void answer_as_for_a_run(Broker& broker, const SessionRequest& request, const Responder& responder,
                         const Answer& answer) {
  const auto session = request.name ? broker.sessions.require(request) : broker.sessions.find(request);
  if (!session) return answer_from_files(broker, {broker.paths, request}, responder, answer);
  broker.sessions.open(request, responder.then(), [responder, answer](const auto& open) {
    responder.reply(answer(open->source(), open->loaded(), open->policy()));
  });
}

json::object summary(const PolicySource& source, const LoadedPolicy& loaded, const Policy& policy) {
  return {{"workspace", encode_bytes(source.workspace())},
          {"profile", policy.profile},
          {"files", encode_bytes(loaded.files())},
          {"warnings", encode_bytes(policy.warnings)},
          {"untrusted", encode_bytes(loaded.untrusted)}};
}

json::object summary_with_advice(const PolicySource& source, const LoadedPolicy& loaded,
                                 const Policy& policy) {
  Policy advised = policy;
  append(advised.warnings, advise_on(policy, host_disk()));
  return summary(source, loaded, advised);
}

json::object commands_json(const CommandRules& commands) {
  json::array rules;
  const auto add = [&](const CommandFilter& filter) {
    for (const auto& [key, list] :
         {std::pair{"allow", &filter.allow}, {"ask", &filter.ask}, {"deny", &filter.deny}}) {
      for (const CommandRule& rule : *list)
        rules.push_back({{"effect", key},
                         {"rule", encode_bytes(rule.text)},
                         {"origin", encode_bytes(rule.origin)},
                         {"narrowsOnly", &filter != &commands.filter}});
    }
  };
  add(commands.filter);
  for (const CommandFilter& filter : commands.further) add(filter);
  json::array declared;
  for (const auto& [name, command] : commands.declared) {
    declared.push_back({{"name", name},
                        {"run", encode_bytes(command.run.text())},
                        {"values", encode_bytes(command.run.names())},
                        {"directory", encode_bytes(command.directory)},
                        {"description", encode_bytes(command.description)},
                        {"unsandboxed", name_of(commands.leaving(command))}});
  }
  return {{"mode", name_of(commands.mode())},
          {"rules", std::move(rules)},
          {"granted", encode_bytes(commands.granted)},
          {"declared", std::move(declared)},
          {"unsandboxed", name_of(commands.leaving())},
          {"guard", encode_bytes(commands.guard.program.value_or(std::vector<std::string>()))},
          {"guardMode", name_of(commands.guard.mode.value_or(GuardMode::enforce))}};
}

json::object whole_policy(const PolicySource& source, const LoadedPolicy& loaded, const Policy& policy) {
  json::array rules;
  for (const FileRule& rule : policy.files.list()) rules.push_back(to_json(rule));
  json::array ignored;
  for (const IgnoreRule& rule : policy.ignored) {
    ignored.push_back(
        {{"command", rule.command}, {"target", rule.target}, {"unlessFailed", rule.unless_failed}});
  }
  json::object shown = summary(source, loaded, policy);
  shown["rules"] = std::move(rules);
  shown["protectedNames"] = encode_bytes(policy.protection.project_names);
  shown["network"] = to_json(policy.network);
  json::array logins;
  for (const LoginRule& rule : policy.credentials.rules)
    logins.push_back({{"effect", name_of(rule.effect)},
                      {"login", encode_bytes(rule.pattern.text())},
                      {"origin", encode_bytes(rule.origin)}});
  json::object variables;
  for (const auto& [name, hosts] : policy.credentials.variables) variables[name] = encode_bytes(hosts);
  shown["credentials"] = {{"rules", std::move(logins)}, {"env", std::move(variables)}};
  shown["commands"] = commands_json(policy.commands);
  json::array& actions = shown["actions"].emplace_array();
  for (const auto& [name, action] : policy.commands.actions)
    actions.push_back({{"name", name},
                       {"run", encode_bytes(action.run)},
                       {"usage", action.usage(name)},
                       {"ask", action.ask}});
  shown["undo"] = {{"enabled", policy.undo.is_on()},
                   {"maxMegabytes", std::lround(policy.undo.max_megabytes())},
                   {"maxDays", std::lround(std::ceil(policy.undo.max_days()))},
                   {"exclude", encode_bytes(policy.undo.exclude)},
                   {"snapshots", policy.undo.takes_snapshots()}};
  json::object& limits = shown["limits"].emplace_object();
  if (policy.limits.megabytes) limits["memoryMegabytes"] = *policy.limits.megabytes;
  if (policy.limits.processes) limits["processes"] = *policy.limits.processes;
  shown["observe"] = name_of(policy.observe.value_or(Observe::all));
  shown["env"] = {{"allow", encode_bytes(policy.environment.allow)},
                  {"deny", encode_bytes(policy.environment.deny)},
                  {"set", encode_environment(policy.environment.set)},
                  {"default", encode_environment(policy.environment.defaults)}};
  shown["approvals"] = {
      {"mode", name_of(policy.approvals.mode.value_or(ApprovalMode::interactive))},
      {"timeout", static_cast<std::int64_t>(std::ceil(policy.approvals.seconds()))},
      {"dialog", policy.approvals.dialog.value_or(false)},
      {"reviewer", encode_bytes(policy.approvals.reviewer.value_or(std::vector<std::string>()))}};
  shown["ignoreViolations"] = std::move(ignored);
  return shown;
}

/// The one that a run with this request would have. Null if none was named and none works.
const Backend* backend_for(Broker& broker, const SessionRequest& request) {
  if (const auto session = broker.sessions.find(request)) return &session->backend();
  try {
    return &broker.backends.choose(request.options.backend);
  } catch (const RpcError&) {
    if (request.options.backend) throw;
    return nullptr;
  }
}

json::object check_file(const Policy& policy, Access access, const std::string& target) {
  const FileRules::Place place = policy.files.at(target);
  const auto protecting = protecting_rule(policy.files, policy.protection, target, access);
  const Decision plain = policy.files.without_redaction().decide(target, access);
  const Decision decision = protecting      ? Decision{access, false, &*protecting}
                            : plain.allowed ? place.decide(access)
                                            : plain;
  // Whoever asks may go on to use the real file, so this counts as a no.
  std::vector<std::string> redacted;
  if (!decision.allowed && decision.rule != nullptr && decision.rule->redacts()) {
    const std::string text = read_settings_file(target).value_or("");
    for (const StoredSecret& secret : find_secrets(text, source_of(target, policy)).secrets)
      redacted.push_back(secret.key.empty() ? "a token" : secret.key);
  }
  json::array beaten;
  for (const FileRule* rule : place.contenders(access)) {
    if (rule != decision.rule) beaten.push_back(encode_bytes(rule->describe()));
  }
  return {{"allowed", decision.allowed},
          {"operation", name_of(access)},
          {"target", encode_bytes(target)},
          {"rule",
           encode_bytes(decision.reason() +
                        (redacted.empty() ? "" : "; commands get placeholders for " + some_of(redacted, 8)))},
          {"beaten", std::move(beaten)}};
}

json::object check_command(const CommandRules& rules, const std::string& command) {
  const CommandDecision decision = rules.judge(command);
  const auto shown = [](const std::string& text) { return encode_bytes(mask_secrets(text).text); };
  json::array parts;
  for (const PartDecision& part : decision.parts)
    parts.push_back({{"part", shown(part.text)},
                     {"decision", name_of(part.clearance)},
                     {"rule", encode_bytes(part.reason)}});
  const PartDecision& deciding = decision.deciding;
  const bool allowed = deciding.clearance == Clearance::allow;
  return {
      {"allowed", allowed},
      {"operation", "command"},
      {"target", shown(command)},
      {"rule", encode_bytes(deciding.reason)},
      {"beaten", json::array()},
      {"decision", name_of(deciding.clearance)},
      {"mode", name_of(rules.mode())},
      {"part", shown(deciding.text)},
      {"parts", std::move(parts)},
      {"declared", encode_bytes(allowed ? std::vector<std::string>() : declared_like(rules, deciding.text))}};
}

NetworkDecision decide_host(const NetworkRules& network, const std::string& target) {
  if (target.starts_with('@')) {
    NetworkDecision decision{true, ""};
    for (const HostPattern& pattern : host_patterns(target, true)) {
      if (decision.allowed) decision = network.decide(pattern.example());
    }
    return decision;
  }
  const auto destination = Destination::parse(target);
  if (!destination) Fields::fail("target", "must be one host, with an optional :port");
  const NetworkDecision decision = network.decide(*destination);
  const auto pin = network.pinned.find(destination->host.name);
  const NetworkDecision behind = decision.allowed && pin != network.pinned.end()
                                     ? network.decide_address(*destination, pin->second)
                                     : decision;
  return behind.allowed ? decision : behind;
}

NetworkDecision decide_network(const Policy& policy, const Permission& wanted) {
  const NetworkRules& network = policy.network;
  if (wanted.right == Right::credential) return policy.credentials.decide(wanted.target);
  if (wanted.right == Right::service) return network.decide_service(wanted.target);
  return wanted.right == Right::host ? decide_host(network, wanted.target)
                                     : network.decide_socket(wanted.target);
}

json::object check_network(const Policy& policy, const Permission& wanted) {
  const NetworkDecision decision = decide_network(policy, wanted);
  return {{"allowed", decision.allowed},
          {"operation", name_of(wanted.right)},
          {"target", encode_bytes(wanted.target)},
          {"rule", encode_bytes(decision.reason)},
          {"beaten", json::array()}};
}

}  // namespace

void show_policy(Broker& broker, const Fields& params, const Responder& responder) {
  const SessionRequest request = read_session_request(params);
  answer_as_for_a_run(broker, request, responder,
                      [&paths = broker.paths, backend = backend_for(broker, request)](
                          const PolicySource& source, const LoadedPolicy& loaded, const Policy& policy) {
                        json::object shown = whole_policy(source, loaded, policy);
                        if (backend == nullptr) return shown;
                        shown["backend"] = {
                            {"name", backend->name()},
                            {"weakerGuards", encode_bytes(backend->abilities().weaker_guards)},
                            {"unenforceable", encode_bytes(objections(paths, *backend, policy))}};
                        return shown;
                      });
}

void validate_policy(Broker& broker, const Fields& params, const Responder& responder) {
  const SessionRequest request = read_session_request(params);
  answer_from_files(
      broker, request.name ? broker.sessions.require(request)->source() : PolicySource(broker.paths, request),
      responder,
      [&paths = broker.paths, backend = backend_for(broker, request)](
          const PolicySource& source, const LoadedPolicy& loaded, const Policy& policy) {
        if (const auto found =
                backend != nullptr ? objections(paths, *backend, policy) : std::vector<std::string>();
            !found.empty())
          throw PolicyError(printable(explain_objections(*backend, found)));
        return summary_with_advice(source, loaded, policy);
      });
}

void check_policy(Broker& broker, const Fields& params, const Responder& responder) {
  const SessionRequest request = read_session_request(params);
  if (params.choice<Right>("operation") == Right::command) {
    return answer_as_for_a_run(
        broker, request, responder,
        [command = params.text("target")](const PolicySource&, const LoadedPolicy&, const Policy& policy) {
          return check_command(policy.commands, command);
        });
  }
  const Permission wanted = read_permission(params, request.directory, Effect::allow);
  answer_as_for_a_run(broker, request, responder,
                      [wanted](const PolicySource&, const LoadedPolicy&, const Policy& policy) {
                        if (kind_of(wanted.right) != Kind::file) return check_network(policy, wanted);
                        return check_file(policy, access_of(wanted.right), wanted.target);
                      });
}

}  // namespace sbx::handle
