#include "client/mcp/parameters.hpp"

#include <algorithm>
#include <array>
#include <boost/json/value.hpp>

#include "policy/lists.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"
#include "protocol/rpc/fields.hpp"

namespace sbx::mcp {
namespace {

const char* schema_type(Type type) {
  constexpr std::array names{"string", "array", "boolean", "number", "integer", "object"};
  return names.at(static_cast<std::size_t>(type));
}

std::string spelling_of(const Parameter& parameter) {
  if (!parameter.choices.empty()) return '"' + join(parameter.choices, R"(" | ")") + '"';
  return parameter.type == Type::texts ? "[string, ...]" : schema_type(parameter.type);
}

bool fits(const Parameter& parameter, const json::value& value) {
  const auto is_text = [](const json::value& item) { return item.is_string(); };
  switch (parameter.type) {
    case Type::text:
      return value.is_string() &&
             (parameter.choices.empty() || contains(parameter.choices, std::string(value.get_string())));
    case Type::texts: return value.is_array() && std::ranges::all_of(value.get_array(), is_text);
    case Type::flag: return value.is_bool();
    case Type::seconds: return value.is_number();
    case Type::count: return value.is_int64();
    case Type::object: return value.is_object();
  }
  return false;
}

json::object property_of(const Parameter& parameter) {
  json::object property{{"type", schema_type(parameter.type)}, {"description", parameter.description}};
  if (!parameter.choices.empty()) property["enum"] = encode_bytes(parameter.choices);
  if (parameter.type == Type::texts) property["items"].emplace_object()["type"] = "string";
  if (parameter.type == Type::seconds) property["exclusiveMinimum"] = 0;
  if (parameter.type == Type::count) property["minimum"] = 0;
  if (parameter.type == Type::object) property["additionalProperties"] = true;
  return property;
}

}  // namespace

json::object schema_of(const Parameters& parameters) {
  json::object properties;
  json::array required;
  for (const Parameter& parameter : parameters) {
    properties[parameter.name] = property_of(parameter);
    if (parameter.required) required.emplace_back(parameter.name);
  }
  return {{"type", "object"},
          {"properties", std::move(properties)},
          {"required", std::move(required)},
          {"additionalProperties", false}};
}

std::string usage_of(const Parameters& parameters) {
  std::vector<std::string> fields;
  fields.reserve(parameters.size());
  for (const Parameter& parameter : parameters)
    fields.push_back('"' + parameter.name + (parameter.required ? "\": " : "\"?: ") + spelling_of(parameter));
  return "{" + join(fields, ", ") + "}";
}

void check_arguments(const Parameters& parameters, const json::object& arguments) {
  for (const auto& field : arguments) {
    const auto parameter = std::ranges::find(parameters, std::string(field.key()), &Parameter::name);
    if (parameter == parameters.end()) Fields::fail(field.key(), "does not apply to this call");
    if (!field.value().is_null() && !fits(*parameter, field.value()))
      Fields::fail(field.key(), "must be of the type " + spelling_of(*parameter));
  }
  for (const Parameter& parameter : parameters) {
    if (parameter.required && !Fields(arguments).has(parameter.name))
      Fields::fail(parameter.name, "is missing");
  }
}

}  // namespace sbx::mcp
