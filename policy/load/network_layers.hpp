#pragma once

#include "policy/load/policy.hpp"

namespace sbx {

/// Fills in the policy's network rules from the documents. Its file rules must be settled.
void resolve_network(Policy& policy, const std::vector<const Document*>& layers, const Setting& setting,
                     const Disk& disk);

}  // namespace sbx
