#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/rpc/message.hpp"

// MCP's messages, in both of its eras. No I/O.
namespace sbx::mcp {

enum class Era : std::uint8_t {
  handshake,  ///< Up to 2025-11-25: `initialize` comes first.
  stateless,  ///< From 2026-07-28: each request names its revision.
};

/// A request or a notification of the host.
struct Request {
  json::value id;  ///< Null in a notification.
  std::string method;
  json::object params;
  Era era = Era::handshake;
  json::value progress_token;  ///< Null if the host wants no progress.
};

/// A request names a revision that is not spoken here.
class UnsupportedRevision : public RpcError {
 public:
  explicit UnsupportedRevision(std::string revision);
  std::string requested;
};

/// Fills `request` as far as the line can be read, so that an error can carry its id. The method stays empty
/// for what needs no answer: a response, or a malformed notification. Throws an RpcError.
void read_request(std::string_view line, Request& request);

/// The results of `initialize` and `server/discover`.
json::object greeting(const std::string& requested_revision);
json::object discovery();
/// Adds what the stateless era wants of a result that a host may keep.
json::object cacheable(json::object result);

std::string reply_line(const Request& request, json::object result);
std::string failure_line(const json::value& id, const std::exception& error);
/// A notification that belongs to the `subscriptions/listen` request with that id.
std::string subscription_line(const json::value& id, std::string_view method, json::object params);

}  // namespace sbx::mcp
