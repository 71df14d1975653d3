#include "protocol/rpc/message.hpp"

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <cmath>

#include "policy/text.hpp"

namespace sbx {
namespace {

[[noreturn]] void invalid(const std::string& problem) {
  throw RpcError(Fault::invalid_request, "not a JSON-RPC 2.0 message: " + problem);
}

json::object take_object(json::value* value, const std::string& name) {
  if (value == nullptr) return {};
  if (!value->is_object()) invalid(name + " must be an object");
  return std::move(value->get_object());
}

RpcError read_error(const json::object& error) {
  const Fields fields(error);
  // A newer daemon may know more names than we do; its message still says what happened.
  return {named<Fault>(fields.object("data").text("name")).value_or(Fault::internal_error),
          fields.text("message")};
}

/// A name may have come as base64 and go out as a plain string. Its bytes would end the reader's connection.
std::string with_replacements(std::string_view text) {
  std::string mended;
  while (!text.empty()) {
    const Character character = first_character(text);
    append_utf8(mended, character.valid ? character.code : U'\ufffd');
    text.remove_prefix(character.size);
  }
  return mended;
}

std::string envelope(json::object head, std::string_view key, json::object body) {
  head[key] = std::move(body);
  return json_line(std::move(head));
}

}  // namespace

bool is_finite(const json::value& value) {
  if (const json::array* list = value.if_array()) return std::ranges::all_of(*list, is_finite);
  if (const json::object* object = value.if_object())
    return std::ranges::all_of(*object, [](const auto& field) { return is_finite(field.value()); });
  return !value.is_double() || std::isfinite(value.get_double());
}

json::object parse_object(std::string_view line) {
  json::error_code failure;
  json::value value = json::parse(line, failure);
  if (failure)
    throw RpcError(Fault::parse_error, "not JSON (" + failure.message() + "); send one object a line");
  if (!value.is_object()) throw RpcError(Fault::parse_error, "not a JSON object; send one object a line");
  if (!is_finite(value)) throw RpcError(Fault::parse_error, "a number is out of range; send a smaller one");
  return std::move(value.get_object());
}

Message parse_message(std::string_view line) {
  json::object object = parse_object(line);
  if (object["jsonrpc"] != "2.0") invalid(R"("jsonrpc" must be "2.0")");
  Message message;
  message.id = std::move(object["id"]);
  if (message.id.is_structured() || message.id.is_bool()) invalid("\"id\" must be a number or a string");
  if (const json::value* method = object.if_contains("method")) {
    if (!method->is_string() || method->get_string().empty()) invalid("\"method\" must be a name");
    message.method = std::string(method->get_string());
    message.body = take_object(object.if_contains("params"), "\"params\"");
  } else if (object.contains("error")) {
    message.error = read_error(take_object(object.if_contains("error"), "\"error\""));
  } else if (object.contains("result")) {
    message.body = take_object(object.if_contains("result"), "\"result\"");
  } else {
    invalid("\"method\" is missing");
  }
  return message;
}

std::string json_line(const json::value& value) {
  std::string line = json::serialize(value) + '\n';
  return is_utf8(line) ? std::move(line) : with_replacements(line);
}

std::string request_line(std::int64_t id, std::string_view method, json::object params) {
  return envelope({{"jsonrpc", "2.0"}, {"id", id}, {"method", method}}, "params", std::move(params));
}

std::string notification_line(std::string_view method, json::object params) {
  return envelope({{"jsonrpc", "2.0"}, {"method", method}}, "params", std::move(params));
}

std::string result_line(const json::value& id, json::object result) {
  return envelope({{"jsonrpc", "2.0"}, {"id", id}}, "result", std::move(result));
}

std::string error_line(const json::value& id, const RpcError& error) {
  json::object data;
  data["name"] = name_of(error.fault());
  return envelope({{"jsonrpc", "2.0"}, {"id", id}}, "error",
                  {{"code", error.code()}, {"message", printable(error.what())}, {"data", std::move(data)}});
}

}  // namespace sbx
