#pragma once

#include "policy/load/grant.hpp"
#include "protocol/rpc/fields.hpp"

namespace sbx {

json::object to_json(const Grant& grant);
Grant read_grant(const Fields& fields);

}  // namespace sbx
