#pragma once

#include "policy/commands/command_filter.hpp"
#include "policy/violation/violation.hpp"
#include "protocol/rpc/fields.hpp"
#include "protocol/rpc/json.hpp"

namespace sbx {

/// With the secrets in its text masked.
Violation command_violation(const PartDecision& refusal);

/// A clause for people and models, as in "the user refused it".
std::string_view explain(Approval approval);

json::object to_json(const Violation& violation);
Violation read_violation(const Fields& fields);

}  // namespace sbx
