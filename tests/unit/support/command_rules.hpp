#pragma once

#include <string>
#include <vector>

#include "policy/commands/command_filter.hpp"
#include "policy/text.hpp"

namespace sbx {

inline std::vector<CommandRule> rules_of(const std::vector<std::string>& texts) {
  std::vector<CommandRule> rules;
  rules.reserve(texts.size());
  for (const std::string& text : texts) rules.push_back(CommandRule::parse(text, "test"));
  return rules;
}

/// Rules that allow each of the programs, given with spaces between them, with any arguments.
inline std::vector<CommandRule> rules_for_programs(const std::string& programs) {
  std::vector<std::string> texts = split(programs, ' ');
  for (std::string& text : texts) text += " *";
  return rules_of(texts);
}

}  // namespace sbx
