#pragma once

#include "policy/grant.hpp"
#include "protocol/fields.hpp"

namespace sbx {

json::object to_json(const Grant& grant);
Grant read_grant(const Fields& fields);

}  // namespace sbx
