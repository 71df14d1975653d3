#include "policy/violation/violation.hpp"

namespace sbx {
namespace {

Obstacle obstacle_of(const FileRule* rule) {
  if (rule == nullptr) return Obstacle::no_rule;
  if (rule->rank == Rank::locked || rule->layer >= Layer::child) return Obstacle::fixed;
  return is_guard(rule->rank) ? Obstacle::guard : Obstacle::rule;
}

}  // namespace

Violation file_violation(const std::string& path, const Decision& refusal) {
  return {Kind::file, std::string(name_of(refusal.access)), path, refusal.reason(),
          obstacle_of(refusal.rule)};
}

Violation fixed_violation(Kind kind, std::string operation, std::string target, Cause cause) {
  return {.kind = kind,
          .operation = std::move(operation),
          .target = std::move(target),
          .rule = "",
          .cause = std::move(cause)};
}

Violation host_violation(const Destination& destination, const NetworkDecision& refusal) {
  return {Kind::network, "connect", destination.text(), refusal.reason,
          refusal.grantable ? Obstacle::no_rule : Obstacle::fixed};
}

Violation socket_violation(const std::string& socket, const NetworkDecision& refusal) {
  return {Kind::socket, "connect", socket, refusal.reason,
          refusal.grantable ? Obstacle::guard : Obstacle::fixed};
}

Violation service_violation(const std::string& service, const NetworkDecision& refusal) {
  return {Kind::service, "lookup", service, refusal.reason, Obstacle::guard};
}

bool is_asked_in_place(const Violation& violation) {
  return violation.obstacle == Obstacle::no_rule ||
         (violation.obstacle != Obstacle::fixed && violation.operation != "read");
}

}  // namespace sbx
