#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/rpc/json.hpp"

// Bytes on the wire: a JSON string if they are UTF-8, else {"base64": "..."}.
namespace sbx {

json::value encode_bytes(std::string_view bytes);
json::value encode_bytes(const std::vector<std::string>& list);
std::optional<std::string> decode_bytes(const json::value& value);

std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

}  // namespace sbx
