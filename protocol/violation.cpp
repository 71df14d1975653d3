#include "protocol/violation.hpp"

#include <boost/json/value.hpp>

#include "protocol/bytes.hpp"

namespace sbx {
namespace {

Obstacle obstacle_of(const FileRule* rule) {
  if (rule == nullptr) return Obstacle::no_rule;
  if (rule->rank == Rank::locked) return Obstacle::fixed;
  return is_guard(rule->rank) ? Obstacle::guard : Obstacle::rule;
}

}  // namespace

Violation file_violation(const std::string& path, const Decision& refusal) {
  return {Kind::file, std::string(name_of(refusal.access)), path, refusal.reason(),
          obstacle_of(refusal.rule)};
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
                      {"evidence", name_of(violation.evidence)}};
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
          .suggestion = fields.optional_text("suggestion").value_or("")};
}

}  // namespace sbx
