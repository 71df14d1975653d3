#pragma once

#include <vector>

#include "policy/files/takes_away.hpp"
#include "policy/load/grant.hpp"
#include "policy/load/policy.hpp"

// What is laid over a resolved policy while its session is open.
namespace sbx {

/// An allowed path is taken as it is: it was real when the user saw it, and no link or wildcard may
/// widen it since. A denied one is a pattern, and is guarded like one in a policy file. Never throws.
Policy with_grants(Policy policy, const std::vector<Grant>& grants, const Disk& disk);

/// Whether it is a grant for always that applies in this workspace.
bool is_saved_for(const Grant& grant, const std::string& workspace, const GitLayout& git);

/// Whether a process that has lived under the first policy may hold what the second would not give it: an
/// open file, a connection or a variable. It errs towards yes.
bool takes_away(const Policy& before, const Policy& after);

/// Throws a PolicyError if the document could widen anything.
void require_narrowing(const Document& document);
/// Lays a child session's own denials, from `resolve_narrowing`, over its parent's policy.
Policy narrowed(Policy policy, const Policy& narrowing);

}  // namespace sbx
