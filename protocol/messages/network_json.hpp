#pragma once

#include "policy/network/network_rules.hpp"
#include "protocol/rpc/fields.hpp"

namespace sbx {

json::object to_json(const NetworkRules& rules);
NetworkRules read_network_rules(const Fields& fields);

}  // namespace sbx
