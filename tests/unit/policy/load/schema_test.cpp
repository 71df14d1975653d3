// The JSON Schema against the parser, which is probed with values made from the schema.

#include "policy/load/schema.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "policy/json/json_node.hpp"
#include "policy/load/document.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"
#include "tests/catch.hpp"

namespace sbx {
namespace {

/// A place for a value: what the schema says there, and the policy's text around it.
struct Slot {
  const JsonNode* schema;
  std::string key;  ///< Dotted; empty for the root, and in a list's item or a map's value.
  std::string before;
  std::string after;
  const JsonNode* alternatives = nullptr;  ///< The `anyOf` of which `schema` is one.

  [[nodiscard]] std::string type() const { return schema->find("type")->string; }
  [[nodiscard]] std::string error_for(const std::string& value) const {
    try {
      parse_document(before + value + after, "p.json", Layer::user);
      return "";
    } catch (const PolicyError& error) {
      // No schema can say that an action's values must be used in its `run`.
      return std::string_view(error.what()).find("has no {{") == std::string_view::npos ? error.what() : "";
    }
  }
  [[nodiscard]] bool takes(const std::string& value) const { return error_for(value).empty(); }
  [[nodiscard]] bool takes(double number) const { return takes(std::to_string(number)); }
};

const JsonNode& root() {
  static const JsonNode node = parse_json_file(policy_schema(), "policy.schema.json");
  return node;
}

const JsonNode* resolved(const JsonNode& schema) {
  const JsonNode* reference = schema.find("$ref");
  if (reference != nullptr && reference->string == "#") return &root();
  return reference == nullptr ? &schema
                              : root().find("definitions")->find(split(reference->string, '/').back());
}

std::string in_quotes(const std::string& text) { return '"' + text + '"'; }

std::vector<std::string> strings_for(const JsonNode& schema) {
  for (const char* keyword : {"enum", "examples"}) {
    if (const JsonNode* list = schema.find(keyword)) return list->as_strings();
  }
  return {"word"};
}

std::vector<std::string> required_in(const JsonNode& schema) {
  const JsonNode* required = schema.find("required");
  return required == nullptr ? std::vector<std::string>() : required->as_strings();
}

/// The shortest that the schema takes. One that must hold something holds strings.
std::string list_for(const JsonNode* schema) {
  return schema != nullptr && schema->find("minItems") != nullptr ? R"(["word"])" : "[]";
}

/// The start of an object, with each required member but one. Those are all strings or lists.
std::string opening(const JsonNode& schema, const std::string& without = "") {
  std::string text = "{";
  for (const std::string& name : required_in(schema)) {
    if (name == without) continue;
    const JsonNode& member = *resolved(*schema.find("properties")->find(name));
    const bool is_list = member.find("items") != nullptr;
    text += in_quotes(name) + ": " + (is_list ? list_for(&member) : in_quotes(strings_for(member).front())) +
            ", ";
  }
  return text;
}

/// The slot's schema, or the alternative to it, that takes this type of JSON value.
const JsonNode* schema_for(const Slot& slot, const std::string& type) {
  const auto fits = [&](const JsonNode& schema) {
    const std::string& own = resolved(schema)->find("type")->string;
    return type == (own == "integer" ? "number" : own);
  };
  if (slot.alternatives == nullptr) return fits(*slot.schema) ? slot.schema : nullptr;
  const auto found = std::ranges::find_if(slot.alternatives->children, fits);
  return found == slot.alternatives->children.end() ? nullptr : resolved(*found);
}

void add_slots(const Slot& slot, std::vector<Slot>& slots) {
  if (const JsonNode* alternatives = slot.schema->find("anyOf")) {
    for (const JsonNode& one : alternatives->children)
      add_slots({resolved(one), slot.key, slot.before, slot.after, alternatives}, slots);
    return;
  }
  slots.push_back(slot);
  if (const JsonNode* items = slot.schema->find("items"))
    add_slots({resolved(*items), "", slot.before + "[", "]" + slot.after}, slots);
  if (slot.type() != "object" || slot.key == "locked") return;
  const auto add_member = [&](const JsonNode& schema, const std::string& name, const std::string& key) {
    add_slots({resolved(schema), key, slot.before + opening(*slot.schema, name) + in_quotes(name) + ": ",
               "}" + slot.after},
              slots);
  };
  const JsonNode* properties = slot.schema->find("properties");
  if (properties == nullptr) return add_member(*slot.schema->find("additionalProperties"), "name", "");
  for (const JsonNode& property : properties->children) {
    CHECK(property.find("description") != nullptr);
    const std::string nested = slot.key.empty() ? "" : slot.key + "." + property.key;
    add_member(property, property.key, slot.schema == &root() ? property.key : nested);
  }
}

std::vector<Slot> all_slots() {
  std::vector<Slot> slots;
  add_slots({&root(), "", "", ""}, slots);
  return slots;
}

void check_range(const Slot& slot) {
  const JsonNode* closed = slot.schema->find("minimum");
  const double least = (closed != nullptr ? closed : slot.schema->find("exclusiveMinimum"))->number;
  const double most = slot.schema->find("maximum")->number;
  const double step = slot.type() == "integer" ? 1 : 0.001;
  CHECK(slot.takes(least) == (closed != nullptr));
  CHECK(slot.takes(std::min(least + step, most)));
  CHECK(slot.takes(most));
  CHECK_FALSE(slot.takes(least - step));
  CHECK_FALSE(slot.takes(most + step));
  CHECK(slot.takes(least + 0.5) == (slot.type() == "number"));
}

void check_string(const Slot& slot) {
  for (const std::string& text : strings_for(*slot.schema)) CHECK(slot.error_for(in_quotes(text)).empty());
  if (slot.schema->find("enum") != nullptr)
    CHECK(slot.error_for("\"other\"").ends_with("must be one of " + join(strings_for(*slot.schema), ", ")));
  if (slot.schema->find("minLength") != nullptr) CHECK_FALSE(slot.takes("\"\""));
  if (const JsonNode* longest = slot.schema->find("maxLength")) {
    const std::string text(static_cast<std::size_t>(longest->number), 'a');
    CHECK(slot.takes(in_quotes(text)));
    CHECK_FALSE(slot.takes(in_quotes(text + "a")));
  }
}

}  // namespace

TEST_CASE("the parser takes the schema's type and no other in each place", "[schema]") {
  for (const Slot& slot : all_slots()) {
    const JsonNode* object = schema_for(slot, "object");
    const JsonNode* least = slot.schema->find("minimum");
    const std::map<std::string, std::string> samples{
        {"null", "null"},
        {"boolean", "true"},
        {"number", std::to_string(std::max(least == nullptr ? 0 : static_cast<int>(least->number), 1))},
        {"array", list_for(schema_for(slot, "array"))},
        {"object", object == nullptr ? "{}" : opening(*object) + "}"},
        {"string", in_quotes(strings_for(*slot.schema).front())}};
    for (const auto& sample : samples) {
      CAPTURE(slot.before, sample.second);
      CHECK(slot.takes(sample.second) == (schema_for(slot, sample.first) != nullptr));
    }
  }
}

TEST_CASE("the parser and the schema have the same choices and ranges", "[schema]") {
  for (const Slot& slot : all_slots()) {
    CAPTURE(slot.before);
    if (slot.type() == "integer" || slot.type() == "number") check_range(slot);
    if (slot.type() == "string") check_string(slot);
    if (slot.type() == "array") CHECK(slot.takes("[]") == (slot.schema->find("minItems") == nullptr));
  }
}

TEST_CASE("neither the parser nor the schema takes an unknown key", "[schema]") {
  for (const Slot& slot : all_slots()) {
    if (slot.schema->find("properties") == nullptr) continue;
    CAPTURE(slot.before);
    CHECK_FALSE(slot.schema->find("additionalProperties")->as_boolean());
    CHECK(slot.error_for(R"({"other": true})").find("unknown key") != std::string::npos);
  }
}

TEST_CASE("the parser needs each member that the schema requires", "[schema]") {
  int required = 0;
  for (const Slot& slot : all_slots()) {
    for (const std::string& name : required_in(*slot.schema)) {
      CAPTURE(slot.before, name);
      CHECK(slot.takes(opening(*slot.schema) + "}"));
      CHECK_FALSE(slot.takes(opening(*slot.schema, name) + "}"));
      ++required;
    }
  }
  CHECK(required > 0);
}

TEST_CASE("the schema has exactly the parser's keys", "[schema]") {
  std::set<std::string> in_schema;
  for (const Slot& slot : all_slots()) {
    if (!slot.key.empty()) in_schema.insert(slot.key);
  }
  std::set<std::string> in_parser;
  for (const std::string& key : policy_keys()) in_parser.insert({key, key.substr(0, key.find('.'))});
  CHECK(in_schema == in_parser);
}

}  // namespace sbx
