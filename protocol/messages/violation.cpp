#include "protocol/messages/violation.hpp"

#include <boost/json/value.hpp>

#include "policy/protection/protector.hpp"
#include "policy/secrets/secrets.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx {
namespace {

Obstacle obstacle_of(const FileRule* rule) {
  if (rule == nullptr) return Obstacle::no_rule;
  if (rule->rank == Rank::locked || rule->layer == Layer::child) return Obstacle::fixed;
  return is_guard(rule->rank) ? Obstacle::guard : Obstacle::rule;
}

}  // namespace

Violation file_violation(const std::string& path, const Decision& refusal) {
  return {Kind::file, std::string(name_of(refusal.access)), path, refusal.reason(),
          obstacle_of(refusal.rule)};
}

Violation protection_violation(const std::string& path, Access access, const ProtectedPath& found) {
  const FileRule rule = found.rule();
  return file_violation(path, {access, false, &rule});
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

Violation command_violation(const PartDecision& refusal) {
  return {.kind = Kind::command,
          .operation = "run",
          .target = mask_secrets(refusal.text).text,
          .rule = mask_secrets(refusal.reason).text,
          .obstacle = refusal.is_final ? Obstacle::fixed : Obstacle::no_rule,
          .evidence = Evidence::policy};
}

bool is_asked_in_place(const Violation& violation) {
  return violation.obstacle == Obstacle::no_rule ||
         (violation.obstacle != Obstacle::fixed && violation.operation != "read");
}

std::string_view explain(Approval approval) {
  constexpr std::array<std::string_view, Names<Approval>::list.size()> clauses{
      "it can never be granted",
      "the user was not asked",
      "the user was not asked, because approvals are non-interactive",
      "no approver was attached; the user attaches one with: sbxctl approve",
      "the user refused it",
      "the question timed out",
      "the question was withdrawn before an answer came",
      "the policy changed before the answer took effect",
      "the user has allowed it since"};
  return clauses.at(static_cast<std::size_t>(approval));
}

json::object to_json(const Violation& violation) {
  json::object object{{"kind", name_of(violation.kind)},
                      {"operation", violation.operation},
                      {"target", encode_bytes(violation.target)},
                      {"rule", encode_bytes(violation.rule)},
                      {"obstacle", name_of(violation.obstacle)},
                      {"program", encode_bytes(violation.program)},
                      {"pid", violation.pid},
                      {"count", violation.count},
                      {"evidence", name_of(violation.evidence)},
                      {"approval", name_of(violation.approval)},
                      {"explanation", explain(violation.approval)}};
  if (!violation.suggestion.empty()) object["suggestion"] = violation.suggestion;
  return object;
}

Violation read_violation(const Fields& fields) {
  return {.kind = fields.choice<Kind>("kind"),
          .operation = fields.text("operation"),
          .target = fields.bytes("target"),
          .rule = fields.bytes("rule"),
          .obstacle = fields.choice<Obstacle>("obstacle"),
          .program = fields.bytes("program"),
          .pid = fields.small_integer("pid"),
          .count = fields.integer("count"),
          .evidence = fields.choice<Evidence>("evidence"),
          .suggestion = fields.optional_text("suggestion").value_or(""),
          .approval = fields.has("approval") ? fields.choice<Approval>("approval") : Approval::never};
}

}  // namespace sbx
