#include "protocol/messages/violation_json.hpp"

#include <boost/json/value.hpp>

#include "policy/secrets/secrets.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx {

Violation command_violation(const PartDecision& refusal) {
  return {.kind = Kind::command,
          .operation = "run",
          .target = mask_secrets(refusal.text).text,
          .rule = mask_secrets(refusal.reason).text,
          .obstacle = refusal.is_final ? Obstacle::fixed : Obstacle::no_rule,
          .evidence = Evidence::policy};
}

std::string_view explain(Approval approval) {
  constexpr std::array<std::string_view, Names<Approval>::list.size()> endings{
      "it can never be granted",
      "the user was not asked",
      "the user was not asked, because approvals are non-interactive",
      "no approver was attached; the user attaches one with: sbxctl approve",
      "the user refused it",
      "the question timed out",
      "the question was withdrawn before an answer came",
      "the policy changed before the answer took effect",
      "the user has allowed it since"};
  return endings.at(static_cast<std::size_t>(approval));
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
          .approval = fields.choice<Approval>("approval")};
}

}  // namespace sbx
