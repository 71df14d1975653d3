#pragma once

#include "platform/backend/backend.hpp"
#include "policy/load/policy.hpp"

namespace sbx {

// What a model is told about its sandbox ahead of any run.

/// A few sentences for a tool's description.
std::string describe_sandbox(const Policy& policy, const Abilities& abilities, const std::string& session);

/// Those on the rules for commands; none if there are no such rules.
std::vector<std::string> describe_commands(const Policy& policy);

/// The first items of a list, printable, and how many more there are.
std::string some_of(const std::vector<std::string>& items, std::size_t limit);

}  // namespace sbx
