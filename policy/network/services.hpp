#pragma once

#include <span>
#include <string>
#include <string_view>

namespace sbx {

// The Mach services of macOS. Rules on them are rules on the paths that `service_key` gives.

/// Those that every command may look up, unless a rule denies it.
std::span<const std::string_view> base_services();
/// Throws a PolicyError unless it is a service's name, or with `may_be_prefix` the start of one and a `*`.
void check_service_name(std::string_view name, bool may_be_prefix);
inline std::string service_key(std::string_view name) { return "/" + std::string(name); }

}  // namespace sbx
