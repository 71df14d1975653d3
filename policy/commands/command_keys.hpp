#pragma once

#include "policy/commands/command_rules.hpp"
#include "policy/json/json_node.hpp"

namespace sbx {

// The values under a policy's `commands`. Each function throws a PolicyError that names the place.

std::vector<CommandRule> read_command_rules(const JsonNode& node);
std::map<std::string, DeclaredCommand> read_declared_commands(const JsonNode& node);

/// A deny or ask rule, which may have been pasted. The error names no place.
CommandRule parse_restriction(const std::string& text, const std::string& origin);

/// The key of a declared command or an action, which people type and messages show.
const std::string& checked_key(const JsonNode& node);

}  // namespace sbx
