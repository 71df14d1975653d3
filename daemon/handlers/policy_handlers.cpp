#include <boost/json/value.hpp>
#include <cmath>

#include "daemon/approvals/proposal.hpp"
#include "daemon/broker.hpp"
#include "daemon/handlers/handlers.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/amendment.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/policy_advice.hpp"
#include "protocol/bytes.hpp"
#include "protocol/network_json.hpp"
#include "protocol/rule_json.hpp"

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
        std::erase_if(
            grants, [&](const Grant& grant) { return !is_saved_for(grant, source.workspace(), loaded.git); });
        *result = answer(source, loaded, with_grants(loaded.policy, grants, host_disk()));
      },
      [result, responder, pause = responder.pause()](const std::exception_ptr& failure) {
        failure ? responder.fail(failure) : responder.reply(std::move(*result));
      });
}

/// Answers from the policy that a run with the same request would be under.
void answer_as_for_a_run(Broker& broker, const SessionRequest& request, const Responder& responder,
                         const Answer& answer) {
  const auto session = request.name ? broker.sessions.require(request) : broker.sessions.find(request);
  if (!session) return answer_from_files(broker, {broker.site, request}, responder, answer);
  broker.sessions.open(request, responder, [responder, answer](const auto& open) {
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
  shown["network"] = to_json(policy.network);
  shown["env"] = {{"allow", encode_bytes(policy.environment.allow)},
                  {"deny", encode_bytes(policy.environment.deny)},
                  {"set", encode_environment(policy.environment.set)},
                  {"default", encode_environment(policy.environment.defaults)}};
  shown["approvals"] = {
      {"mode", name_of(policy.approvals.mode.value_or(ApprovalMode::interactive))},
      {"timeout", static_cast<std::int64_t>(std::ceil(policy.approvals.seconds()))},
      {"reviewer", encode_bytes(policy.approvals.reviewer.value_or(std::vector<std::string>()))}};
  shown["ignoreViolations"] = std::move(ignored);
  return shown;
}

json::object check_file(const Policy& policy, Access access, const std::string& target) {
  const FileRules::Place place = policy.files.at(target);
  const Decision decision = place.decide(access);
  json::array beaten;
  for (const FileRule* rule : place.contenders(access)) {
    if (rule != decision.rule) beaten.push_back(encode_bytes(rule->describe()));
  }
  return {{"allowed", decision.allowed},
          {"operation", name_of(access)},
          {"target", encode_bytes(target)},
          {"rule", encode_bytes(decision.reason())},
          {"beaten", std::move(beaten)}};
}

NetworkDecision decide_host(const NetworkRules& network, const std::string& target) {
  const auto destination = Destination::parse(target);
  if (!destination) Fields::fail("target", "must be one host, with an optional :port");
  const NetworkDecision decision = network.decide(*destination);
  const auto pin = network.pinned.find(destination->host.name);
  const NetworkDecision behind = decision.allowed && pin != network.pinned.end()
                                     ? network.decide_address(*destination, pin->second)
                                     : decision;
  return behind.allowed ? decision : behind;
}

json::object check_network(const NetworkRules& network, const Permission& wanted) {
  const NetworkDecision decision = wanted.right == Right::host ? decide_host(network, wanted.target)
                                                               : network.decide_socket(wanted.target);
  return {{"allowed", decision.allowed},
          {"operation", name_of(wanted.right)},
          {"target", encode_bytes(wanted.target)},
          {"rule", encode_bytes(decision.reason)},
          {"beaten", json::array()}};
}

}  // namespace

void show_policy(Broker& broker, const Fields& params, const Responder& responder) {
  answer_as_for_a_run(broker, read_session_request(params), responder, whole_policy);
}

void validate_policy(Broker& broker, const Fields& params, const Responder& responder) {
  const SessionRequest request = read_session_request(params);
  answer_from_files(
      broker, request.name ? broker.sessions.require(request)->source() : PolicySource(broker.site, request),
      responder, summary_with_advice);
}

void check_policy(Broker& broker, const Fields& params, const Responder& responder) {
  const SessionRequest request = read_session_request(params);
  const Permission wanted = read_permission(params, request.directory, Effect::allow);
  answer_as_for_a_run(broker, request, responder,
                      [wanted](const PolicySource&, const LoadedPolicy&, const Policy& policy) {
                        if (kind_of(wanted.right) != Kind::file) return check_network(policy.network, wanted);
                        return check_file(policy, access_of(wanted.right), wanted.target);
                      });
}

}  // namespace sbx::handle
