#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "protocol/rpc/json.hpp"

namespace sbx::mcp {

enum class Type : std::uint8_t { text, texts, flag, seconds, count, object };

/// One field of a tool. Its schema, its check and its usage all come from this, so they cannot disagree.
struct Parameter {
  std::string name;
  Type type;
  std::string description;
  bool required = false;
  std::vector<std::string> choices{};  ///< If there are any, a text must be one of them.
};

using Parameters = std::vector<Parameter>;

json::object schema_of(const Parameters& parameters);
/// As in `{"run": string, "offset"?: integer}`.
std::string usage_of(const Parameters& parameters);
/// Throws `invalid-params` for a field that is unknown, missing or of another type. A null counts as missing.
void check_arguments(const Parameters& parameters, const json::object& arguments);

}  // namespace sbx::mcp
