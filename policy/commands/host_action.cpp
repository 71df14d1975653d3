#include "policy/commands/host_action.hpp"

#include <algorithm>
#include <cctype>
#include <functional>
#include <set>
#include <span>
#include "policy/commands/command_keys.hpp"
#include "policy/commands/declared_call.hpp"
#include "policy/lists.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::size_t longest_value = 65'536;

bool is_name_letter(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
}

/// Replaces each `{{name}}` by what `value_of` gives, which hears whether that begins the word.
std::string substitute(std::string_view word,
                       const std::function<std::string(const std::string&, bool)>& value_of) {
  std::string filled;
  while (!word.empty()) {
    const std::size_t close = word.starts_with("{{") ? word.find("}}") : std::string_view::npos;
    const std::string_view name = close == std::string_view::npos ? "" : word.substr(2, close - 2);
    const bool is_placeholder = !name.empty() && std::ranges::all_of(name, is_name_letter);
    filled += is_placeholder ? value_of(std::string(name), filled.empty()) : std::string(1, word.front());
    word.remove_prefix(is_placeholder ? close + 2 : 1);
  }
  return filled;
}

std::string expectation(const ActionValue& value) {
  const std::string bound = " of up to " + counted(value.max_bytes, "byte");
  switch (value.type) {
    case ValueType::word:
      return "letters, digits and ._-/" + bound + ", which starts with a letter or digit and has no ..";
    case ValueType::line: return "one line of text" + bound;
    case ValueType::text: return "text" + bound;
    case ValueType::integer: return "a whole number, 0 or more";
    default: return "one of " + join(value.choices, ", ");
  }
}

bool is_text(std::string_view text, bool has_lines) {
  while (!text.empty()) {
    const Character character = first_character(text);
    const bool is_layout =
        character.code == '\t' || (has_lines && (character.code == '\n' || character.code == '\r'));
    if (!character.valid || ((character.code < 0x20 || character.code == 0x7f) && !is_layout)) return false;
    text.remove_prefix(character.size);
  }
  return true;
}

bool fits(const ActionValue& value, const std::string& text) {
  if (value.type == ValueType::choice) return contains(value.choices, text);
  if (text.size() > value.max_bytes) return false;
  if (value.type == ValueType::integer) return parse_number<std::uint64_t>(text).has_value();
  if (value.type != ValueType::word) return is_text(text, value.type == ValueType::text);
  return !text.empty() && std::isalnum(static_cast<unsigned char>(text.front())) != 0 &&
         text.find("..") == std::string::npos && std::ranges::all_of(text, [](unsigned char letter) {
           return is_name_letter(letter) || letter == '.' || letter == '/';
         });
}

/// A choice is written as its list.
ValueType read_type(const JsonNode& node) {
  for (const ValueType type : {ValueType::word, ValueType::line, ValueType::text, ValueType::integer}) {
    if (node.as_string() == name_of(type)) return type;
  }
  node.fail("must be one of word, line, text, integer");
}

ActionValue read_value(const JsonNode& node) {
  const bool is_whole = node.type == JsonNode::Type::object;
  if (is_whole) node.only({"type", "choices", "maxBytes", "default"});
  const JsonNode* type = is_whole ? node.find("type") : &node;
  const JsonNode* choices = node.find("choices");
  ActionValue value{choices != nullptr ? ValueType::choice : ValueType::word};
  if (type != nullptr && choices != nullptr) node.fail(R"(takes "type" or "choices", and not both)");
  if (type != nullptr) value.type = read_type(*type);
  if (choices != nullptr) value.choices = choices->as_strings();
  if (choices != nullptr && value.choices.empty()) choices->fail("must hold a choice");
  value.max_bytes = value.type == ValueType::text ? 16'384 : 256;
  if (const JsonNode* most = node.find("maxBytes"))
    value.max_bytes = static_cast<std::size_t>(most->as_number(1, longest_value));
  if (const JsonNode* otherwise = node.find("default")) {
    value.otherwise = otherwise->as_string();
    if (!fits(value, *value.otherwise)) otherwise->fail("must be " + expectation(value));
  }
  return value;
}

/// Whether a shell or an interpreter would take the next word for its code, as after `sh -euc --`.
bool announces_code(std::span<const std::string> words) {
  const std::string& option = words[words.size() - (words.size() > 1 && words.back() == "--" ? 2 : 1)];
  return option == "-e" || option == "--eval" ||
         (option.starts_with('-') && option.find('c') != std::string::npos &&
          option.find_first_not_of("ceilux", 1) == std::string::npos);
}

void check_placeholders(const JsonNode& run, const HostAction& action) {
  std::set<std::string> used;
  for (std::size_t i = 0; i < action.run.size(); ++i) {
    const JsonNode& word = run.children.at(i);
    substitute(word.string, [&](const std::string& name, bool) {
      if (!action.values.contains(name))
        word.fail("{{" + name + R"(}} has no type; give it one under "values")");
      if (i == 0) word.fail("the program cannot be a value");
      if (announces_code(std::span(action.run).first(i)))
        word.fail("a value would be read as code here; pass it as a later argument");
      used.insert(name);
      return name;
    });
  }
  for (const auto& [name, value] : action.values) {
    if (!used.contains(name)) run.fail("has no {{" + name + R"(}}; use it, or remove it from "values")");
  }
}

HostAction read_action(const JsonNode& node) {
  node.only({"run", "values", "description", "ask", "input", "timeout", "perMinute"});
  HostAction action;
  action.run = node.require("run").as_strings();
  if (action.run.empty()) node.require("run").fail("must name a program");
  if (const JsonNode* values = node.find("values")) {
    for (const JsonNode& value : values->as_object()) action.values[checked_key(value)] = read_value(value);
  }
  if (const JsonNode* description = node.find("description")) action.description = description->as_string();
  if (const JsonNode* ask = node.find("ask")) action.ask = ask->as_boolean();
  if (const JsonNode* input = node.find("input")) action.takes_input = input->as_boolean();
  if (const JsonNode* timeout = node.find("timeout")) action.timeout = timeout->as_number(1, 3600);
  if (const JsonNode* rate = node.find("perMinute"))
    action.per_minute = static_cast<int>(rate->as_number(1, 600));
  check_placeholders(node.require("run"), action);
  return action;
}

}  // namespace

std::vector<std::string> HostAction::fill(const std::string& name, const TemplateValues& given) const {
  const auto fail = [&](const std::string& key, const std::string& problem) {
    throw CallError("the value \"" + printable(key, 80) + "\" " + problem + "; use: " + usage(name));
  };
  for (const auto& [key, words] : given) {
    if (!values.contains(key)) fail(key, "is unknown");
    if (words.size() != 1) fail(key, "must be given once");
    if (!fits(values.at(key), words.front())) fail(key, "must be " + expectation(values.at(key)));
  }
  std::vector<std::string> words;
  words.reserve(run.size());
  for (const std::string& word : run) {
    const bool takes_options = !contains(std::span(run).first(words.size()), "--");
    words.push_back(substitute(word, [&](const std::string& key, bool begins) {
      const ActionValue& value = values.at(key);
      if (!given.contains(key) && !value.otherwise) fail(key, "is missing");
      if (!given.contains(key)) return *value.otherwise;
      std::string text = given.at(key).front();
      // Programs take the one for an option, and the other for a file to read.
      if (begins && takes_options && value.type != ValueType::choice &&
          (text.starts_with('-') || text.starts_with('@')))
        fail(key, "must not start with - or @");
      return text;
    }));
  }
  return words;
}

std::string HostAction::usage(const std::string& name) const {
  std::string text = "sbxctl action " + name;
  for (const auto& [key, value] : values) {
    const std::string option =
        "--value " + key + "=" +
        (value.type == ValueType::choice ? join(value.choices, "|")
                                         : "<" + std::string(name_of(value.type)) + ">");
    text += value.otherwise ? " [" + option + "]" : " " + option;
  }
  return text + (takes_input ? " < INPUT" : "");
}

std::map<std::string, HostAction> read_host_actions(const JsonNode& node) {
  if (node.as_object().size() > 1000) node.fail("more than 1,000 actions; remove some");
  std::map<std::string, HostAction> actions;
  for (const JsonNode& item : node.as_object()) actions[checked_key(item)] = read_action(item);
  return actions;
}

}  // namespace sbx
