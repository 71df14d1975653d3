#pragma once

#include <boost/json/value.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/rpc/fields.hpp"
#include "protocol/rpc/rpc_error.hpp"

// JSON-RPC 2.0, one message a line.
namespace sbx {

struct Message {
  json::value id;      ///< Null in a notification.
  std::string method;  ///< Empty in a response.
  json::object body;   ///< The parameters, or the result.
  std::optional<RpcError> error;

  [[nodiscard]] Fields fields() const { return Fields(body); }
};

/// Throws `parse-error` or `invalid-request`.
Message parse_message(std::string_view line);
/// Throws `parse-error` unless the line is one JSON object.
json::object parse_object(std::string_view line);

// Each of these ends with a line feed.
std::string json_line(const json::value& value);
std::string request_line(std::int64_t id, std::string_view method, json::object params);
std::string notification_line(std::string_view method, json::object params);
std::string result_line(const json::value& id, json::object result);
std::string error_line(const json::value& id, const RpcError& error);

/// Boost reads 1e999 as infinity and 0e999 as NaN, which passes every check of a range. It would write either
/// back as something that is no JSON.
bool is_finite(const json::value& value);

}  // namespace sbx
