#include "client/mcp/request.hpp"

#include <algorithm>
#include <array>

#include "policy/text.hpp"

namespace sbx::mcp {
namespace {

constexpr std::string_view stateless_revision = "2026-07-28";
/// For a server that has only tools, the older ones differ from the first just in lacking fields. 2025-03-26
/// is left out, since it alone requires batches.
constexpr std::array<std::string_view, 3> handshake_revisions{"2025-11-25", "2025-06-18", "2024-11-05"};
constexpr std::string_view revision_key = "io.modelcontextprotocol/protocolVersion";
constexpr std::string_view capabilities_key = "io.modelcontextprotocol/clientCapabilities";
constexpr int unsupported_revision_code = -32022;

constexpr std::string_view instructions =
    "These tools run commands in a sandbox, whose workspace and policy the user has chosen. When it refuses "
    "something, the result's notice says what and why. Do not try to get around a refusal: ask for the "
    "access, or tell the user what you need.";

bool has_handshake(std::string_view revision) {
  return std::ranges::find(handshake_revisions, revision) != handshake_revisions.end();
}

json::array revisions() { return {stateless_revision, handshake_revisions.front()}; }
json::object identity() { return {{"name", "sbx"}, {"version", SBX_VERSION}}; }

json::object introduction() {
  json::object result;
  result["capabilities"].emplace_object()["tools"].emplace_object()["listChanged"] = true;
  result["instructions"] = instructions;
  return result;
}

bool can_identify(const json::value& value) {
  return value.is_string() || value.is_int64() || value.is_uint64();
}

[[noreturn]] void invalid(const std::string& problem) { throw RpcError(Fault::invalid_request, problem); }

void read_meta(const Fields& meta, Request& request) {
  if (meta.has("progressToken")) {
    request.progress_token = meta.raw().at("progressToken");
    if (!can_identify(request.progress_token))
      Fields::fail("progressToken", "must be a string or a whole number");
  }
  const auto revision = meta.optional_text(revision_key);
  if (!revision || has_handshake(*revision)) return;
  if (*revision != stateless_revision) throw UnsupportedRevision(printable(*revision, 80));
  static_cast<void>(meta.object(capabilities_key));
  request.era = Era::stateless;
}

json::object& meta_of(json::object& object) {
  json::value& meta = object["_meta"];
  return meta.is_object() ? meta.get_object() : meta.emplace_object();
}

}  // namespace

UnsupportedRevision::UnsupportedRevision(std::string revision)
    : RpcError(Fault::unsupported_protocol, "Unsupported protocol version"), requested(std::move(revision)) {}

void read_request(std::string_view line, Request& request) {
  if (line.starts_with('[')) invalid("there are no batches; send one object a line");
  json::object object = parse_object(line);
  if (!object.contains("method") && (object.contains("result") || object.contains("error"))) return;
  if (const json::value* id = object.if_contains("id")) {
    if (!can_identify(*id)) invalid(R"("id" must be a string or a whole number)");
    request.id = *id;
  }
  if (object["jsonrpc"] != "2.0") invalid(R"("jsonrpc" must be "2.0")");
  const json::string* method = object["method"].if_string();
  if (method == nullptr || method->empty()) invalid(R"("method" must be a name)");
  const std::string name(*method);
  if (json::value& params = object["params"]; params.is_object()) {
    request.params = std::move(params.get_object());
  } else if (!params.is_null()) {
    if (request.id.is_null()) return;
    Fields::fail("params", "must be an object");
  }
  request.method = name;
  if (const Fields params(request.params); !request.id.is_null() && params.has("_meta"))
    read_meta(params.object("_meta"), request);
}

json::object greeting(const std::string& requested_revision) {
  json::object result = introduction();
  result["protocolVersion"] = has_handshake(requested_revision) ? requested_revision
                              // A client of that revision knows the one before it, and not the later ones.
                              : requested_revision == "2025-03-26" ? handshake_revisions.back()
                                                                   : handshake_revisions.front();
  result["serverInfo"] = identity();
  return result;
}

json::object discovery() {
  json::object result = introduction();
  result["supportedVersions"] = revisions();
  return cacheable(std::move(result));
}

json::object cacheable(json::object result) {
  // The user may change the policy at any moment.
  result["ttlMs"] = 0;
  result["cacheScope"] = "private";
  return result;
}

std::string reply_line(const Request& request, json::object result) {
  if (request.era == Era::stateless) {
    result["resultType"] = "complete";
    meta_of(result)["io.modelcontextprotocol/serverInfo"] = identity();
  }
  return result_line(request.id, std::move(result));
}

std::string failure_line(const json::value& id, const std::exception& error) {
  // MCP reserves the code that the daemon gives to its own errors.
  const auto* known = dynamic_cast<const RpcError*>(&error);
  const bool is_standard = known != nullptr && known->fault() < Fault::internal_error;
  json::object body{{"code", (is_standard ? *known : RpcError(Fault::internal_error, "")).code()},
                    {"message", printable(error.what())}};
  if (const auto* unsupported = dynamic_cast<const UnsupportedRevision*>(&error)) {
    body["code"] = unsupported_revision_code;
    body["data"] = {{"supported", revisions()}, {"requested", unsupported->requested}};
  }
  json::object message{{"jsonrpc", "2.0"}, {"error", std::move(body)}};
  // Unlike JSON-RPC, MCP has no null id.
  if (!id.is_null()) message["id"] = id;
  return json_line(std::move(message));
}

std::string subscription_line(const json::value& id, std::string_view method, json::object params) {
  meta_of(params)["io.modelcontextprotocol/subscriptionId"] = id;
  return notification_line(method, std::move(params));
}

}  // namespace sbx::mcp
