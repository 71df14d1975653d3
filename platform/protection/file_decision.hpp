#pragma once

#include <optional>
#include <string>

#include "policy/files/file_rules.hpp"
#include "policy/protection/protection.hpp"

namespace sbx {

/// What protects a real path that the rules would let be changed, as a rule; nothing if it is free. It is for
/// explaining: the gate may still let a harmless change through.
std::optional<FileRule> protecting_rule(const FileRules& rules, const Protection& protection,
                                        const std::string& path, Access access);

}  // namespace sbx
