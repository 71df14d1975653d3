#include "policy/commands/command_keys.hpp"

#include <algorithm>
#include <cctype>
#include "policy/pasted_text.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::size_t max_entries = 10'000;

CommandTemplate read_template(const JsonNode& node) {
  const std::string& text = node.as_string();
  if (trim(text).empty()) node.fail("must not be empty");
  try {
    return CommandTemplate(text);
  } catch (const PolicyError& error) {
    node.fail(error.what());
  }
}

DeclaredCommand read_declared(const JsonNode& node) {
  if (node.type != JsonNode::Type::object) return {read_template(node)};
  node.only({"run", "directory", "description", "unsandboxed"});
  DeclaredCommand command{read_template(node.require("run"))};
  if (const JsonNode* directory = node.find("directory")) command.directory = directory->as_string();
  if (const JsonNode* description = node.find("description")) command.description = description->as_string();
  if (const JsonNode* leaving = node.find("unsandboxed")) command.unsandboxed = leaving->as_choice<Leaving>();
  return command;
}

}  // namespace

CommandRule parse_restriction(const std::string& text, const std::string& origin) {
  const std::string plain = with_plain_spaces(text);
  if (const std::string flaw = flaw_in_denied_command(plain); !flaw.empty()) throw PolicyError(flaw);
  return CommandRule::parse(plain, origin);
}

std::vector<CommandRule> read_command_rules(const JsonNode& node) {
  if (node.as_list().size() > max_entries) node.fail("more than 10,000 rules; use * to join some");
  std::vector<CommandRule> rules;
  for (const JsonNode& item : node.as_list()) {
    const std::string& text = item.as_string();
    try {
      rules.push_back(node.key == "allow" ? CommandRule::parse(text, item.place())
                                          : parse_restriction(text, item.place()));
    } catch (const PolicyError& error) {
      item.fail(error.what());
    }
  }
  return rules;
}

std::map<std::string, DeclaredCommand> read_declared_commands(const JsonNode& node) {
  if (node.as_object().size() > max_entries) node.fail("more than 10,000 commands; remove some");
  std::map<std::string, DeclaredCommand> declared;
  for (const JsonNode& item : node.as_object()) declared.emplace(checked_key(item), read_declared(item));
  return declared;
}

const std::string& checked_key(const JsonNode& node) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.' || letter == ':';
  };
  if (node.key.empty() || node.key.size() > 64 || node.key.starts_with('-') ||
      !std::ranges::all_of(node.key, is_plain))
    node.fail("a name must be 1 to 64 letters, digits and -_.: and not start with -");
  return node.key;
}

}  // namespace sbx
