#include "policy/json/json_node.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "policy/policy_error.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

void expect(const JsonNode& node, JsonNode::Type type) {
  constexpr std::array names{"null", "true or false", "a number", "a string", "a list", "an object"};
  if (node.type == type) return;
  std::string problem = std::string("must be ") + names.at(static_cast<std::size_t>(type)) + ", not " +
                        names.at(static_cast<std::size_t>(node.type));
  if (node.type == JsonNode::Type::string && type == JsonNode::Type::list) {
    problem += "; write [\"" + printable(node.string, 80) + "\"]";
  }
  node.fail(problem);
}

}  // namespace

std::string JsonNode::place() const { return file + ":" + std::to_string(line); }

void JsonNode::fail(const std::string& problem) const {
  throw PolicyError(printable(place()) + ": " + (path.empty() ? "" : printable(path, 200) + ": ") + problem);
}

const JsonNode* JsonNode::find(std::string_view name) const {
  const auto child = std::ranges::find(children, name, &JsonNode::key);
  return type == Type::object && child != children.end() ? &*child : nullptr;
}

const JsonNode& JsonNode::require(const std::string& name) const {
  const JsonNode* child = find(name);
  if (child == nullptr) fail("needs the key \"" + name + "\"");
  return *child;
}

void JsonNode::only(const std::vector<std::string>& names) const {
  for (const JsonNode& child : as_object()) {
    if (std::ranges::find(names, child.key) == names.end())
      child.fail("unknown key; the nearest valid one is " + nearest(child.key, names));
  }
}

void JsonNode::not_one_of(const std::vector<std::string>& choices) const {
  fail("must be one of " + join(choices, ", "));
}

bool JsonNode::as_boolean() const {
  expect(*this, Type::boolean);
  return boolean;
}

double JsonNode::as_number(double least, double most) const {
  expect(*this, Type::number);
  // Boost reads 0e999 as NaN.
  if (std::isnan(number) || number < least || number > most) {
    fail("must be from " + std::to_string(static_cast<long>(least)) + " to " +
         std::to_string(static_cast<long>(most)));
  }
  return number;
}

const std::string& JsonNode::as_string() const {
  expect(*this, Type::string);
  if (string.find('\0') != std::string::npos) fail("must not hold a NUL character");
  return string;
}

const std::vector<JsonNode>& JsonNode::as_list() const {
  expect(*this, Type::list);
  return children;
}

const std::vector<JsonNode>& JsonNode::as_object() const {
  expect(*this, Type::object);
  return children;
}

std::vector<std::string> JsonNode::as_strings() const {
  std::vector<std::string> strings;
  for (const JsonNode& item : as_list()) {
    if (item.as_string().empty()) item.fail("must not be empty");
    strings.push_back(item.string);
  }
  return strings;
}

}  // namespace sbx
