#pragma once

#include <string_view>
#include <vector>

#include "policy/violation/violation.hpp"

namespace sbx {

/// Refusals that the same rule made of the same operation. The first stands for them.
using Refusals = std::vector<const Violation*>;

/// The refusals of a run in groups, the likeliest cause of a failure first. `output` is the end of the run's.
std::vector<Refusals> rank_causes(const std::vector<Violation>& violations, std::string_view output);

/// Whether its remedy would show a secret to the command.
bool opens_a_secret(const Violation& violation);

}  // namespace sbx
