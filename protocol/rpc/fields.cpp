#include "protocol/rpc/fields.hpp"

#include <algorithm>
#include <boost/json/value.hpp>

#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {
namespace {

std::string bytes_of(const json::value& value, std::string_view key) {
  auto bytes = decode_bytes(value);
  if (!bytes) Fields::fail(key, R"(must be a string or {"base64": "..."})");
  return std::move(*bytes);
}

std::string text_of(const json::value& value, std::string_view key) {
  std::string text = bytes_of(value, key);
  if (text.find('\0') != std::string::npos) Fields::fail(key, "must not hold a NUL byte");
  return text;
}

const json::array& list_of(const json::value& value, std::string_view key) {
  if (!value.is_array()) Fields::fail(key, "must be a list");
  return value.get_array();
}

Fields object_of(const json::value& value, std::string_view key) {
  if (!value.is_object()) Fields::fail(key, "must be an object");
  return Fields(value.get_object());
}

}  // namespace

void Fields::fail(std::string_view key, const std::string& problem) {
  throw RpcError(Fault::invalid_params, "\"" + printable(key, 80) + "\" " + problem);
}

void Fields::not_one_of(std::string_view key, const std::vector<std::string>& choices) {
  fail(key, "must be one of " + join(choices, ", "));
}

const json::value* Fields::find(std::string_view key) const {
  const json::value* value = object_->if_contains(key);
  return value == nullptr || value->is_null() ? nullptr : value;
}

const json::value& Fields::require(std::string_view key) const {
  const json::value* value = find(key);
  if (value == nullptr) fail(key, "is missing");
  return *value;
}

std::string Fields::bytes(std::string_view key) const { return bytes_of(require(key), key); }
std::string Fields::text(std::string_view key) const { return text_of(require(key), key); }
Fields Fields::object(std::string_view key) const { return object_of(require(key), key); }

std::optional<std::string> Fields::optional_text(std::string_view key) const {
  return has(key) ? std::optional(text(key)) : std::nullopt;
}

std::string Fields::absolute_path(std::string_view key) const {
  constexpr std::size_t longest = 4096;
  std::string path = text(key);
  if (!path.starts_with('/') || path.size() > longest)
    fail(key, "must be an absolute path of at most 4096 bytes");
  return path;
}

std::vector<std::string> Fields::texts(std::string_view key) const {
  std::vector<std::string> texts;
  if (!has(key)) return texts;
  for (const json::value& item : list_of(require(key), key)) texts.push_back(text_of(item, key));
  return texts;
}

std::vector<Fields> Fields::objects(std::string_view key) const {
  std::vector<Fields> objects;
  if (!has(key)) return objects;
  for (const json::value& item : list_of(require(key), key)) objects.push_back(object_of(item, key));
  return objects;
}

std::int64_t Fields::integer(std::string_view key, std::int64_t least, std::int64_t most) const {
  const std::int64_t* number = require(key).if_int64();
  if (number == nullptr || *number < least || *number > most) {
    fail(key, "must be a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  }
  return *number;
}

std::optional<double> Fields::seconds(std::string_view key) const {
  constexpr double year = 366 * 86400;
  if (!has(key)) return std::nullopt;
  json::error_code failure;
  const auto seconds = require(key).to_number<double>(failure);
  if (failure || seconds <= 0 || seconds > year)
    fail(key, "must be a positive number of seconds, a year at most");
  return seconds;
}

bool Fields::flag(std::string_view key) const {
  if (!has(key)) return false;
  if (!require(key).is_bool()) fail(key, "must be true or false");
  return require(key).get_bool();
}

void Fields::only(const std::vector<std::string>& keys) const {
  for (const auto& field : *object_) {
    const std::string_view key = field.key();
    if (std::ranges::find(keys, key) != keys.end()) continue;
    fail(key, keys.empty() ? "is unknown; send no fields" : "is unknown; the fields are " + join(keys, ", "));
  }
}

}  // namespace sbx
