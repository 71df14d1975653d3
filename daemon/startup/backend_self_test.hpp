#pragma once

#include <optional>
#include <string>
#include "protocol/rpc/json.hpp"

namespace sbx {

/// The options of sbxd with which `sbxctl doctor` has the back ends tried, in a process that serves nobody.
constexpr const char* examine_option = "--examine";
constexpr const char* act_option = "--act";

/// Tries real acts under each back end, and says what came of them and what to do about it.
json::object examine_backends(const std::string& programs);

}  // namespace sbx
