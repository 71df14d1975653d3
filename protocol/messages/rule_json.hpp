#pragma once

#include "policy/files/file_rule.hpp"
#include "protocol/rpc/fields.hpp"

namespace sbx {

json::object to_json(const FileRule& rule);
FileRule read_file_rule(const Fields& fields);

}  // namespace sbx
