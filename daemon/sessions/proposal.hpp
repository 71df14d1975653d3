#pragma once

#include <optional>
#include <string>

#include "policy/load/grant.hpp"
#include "policy/load/policy.hpp"
#include "policy/violation/violation.hpp"
#include "protocol/rpc/fields.hpp"

namespace sbx {

/// What to offer the user for a violation: a known registry whole; the one file under a deny rule; a
/// folder that is being made; and otherwise the file's directory, unless many programs share that. Nothing if
/// it can never be granted.
std::optional<Permission> propose(const Violation& violation, const std::string& home);

/// False for a folder that many programs share, and for a new file with a random name. Those are allowed
/// once, or by a grant that the user spells out.
bool is_worth_keeping(const Permission& permission, const std::string& home);
/// The permission for the violation's target and no more.
Permission narrowest_permission(std::string_view kind, std::string_view operation, std::string target);
/// The violation that using the permission would be under this policy; nothing if it is allowed.
std::optional<Violation> refusal_of(const Policy& policy, const Permission& permission);
/// Whether a grant may name this command. Grants are listed and stored.
bool can_be_remembered(const std::string& command);

Kind kind_of(Right right);
std::string operation_of(Right right);
/// From the fields `operation` and `target`. A path that is allowed becomes its real path, and one that is
/// denied stays a pattern.
Permission read_permission(const Fields& params, const std::string& directory, Effect effect);
/// The shell command that grants it.
std::string grant_command(const Permission& permission, const std::string& session, const std::string& home);

}  // namespace sbx
