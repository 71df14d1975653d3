#pragma once

#include <string_view>

namespace sbx {

/// The text of `policy.schema.json`, the JSON Schema of a policy file.
std::string_view policy_schema();

}  // namespace sbx
