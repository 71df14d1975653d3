#pragma once

#include "policy/catalogue/catalogue.hpp"
#include "policy/network/host.hpp"

namespace sbx {

/// The one pattern, or for `@NAME` those of that group. Throws a PolicyError that says what to write.
std::vector<HostPattern> host_patterns(const std::string& text, bool may_be_everything);

/// The group that has this host, over HTTPS; null if none has.
const HostGroup* group_of(const std::string& destination);
/// Null if there is none of that name.
const HostGroup* group_named(const std::string& name);

}  // namespace sbx
