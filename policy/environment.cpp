#include "policy/environment.hpp"

#include <algorithm>
#include <array>

#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

bool is_secret_word(const std::string& word) {
  constexpr std::array whole{"key", "keys", "pass", "pat", "pwd", "creds", "secrets", "jwt"};
  constexpr std::array endings{"token",      "secret",      "password",  "passwd",    "passphrase", "apikey",
                               "credential", "credentials", "accesskey", "secretkey", "privatekey"};
  return std::ranges::find(whole, word) != whole.end() ||
         std::ranges::any_of(endings, [&](const char* ending) { return word.ends_with(ending); });
}

}  // namespace

std::string variable(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

bool is_secret_name(std::string_view name) {
  // Git stops when one of its numbered settings is missing, and their keys are only names.
  if (name == "PWD" || name.starts_with("GIT_CONFIG_KEY_")) return false;
  std::string words = lower_case(name);
  std::ranges::replace_if(words, [](char letter) { return letter < 'a' || letter > 'z'; }, '_');
  return words.ends_with("_auth") || std::ranges::any_of(split(words, '_'), is_secret_word);
}

FilteredEnvironment filter_environment(const Environment& caller, const EnvironmentRules& rules) {
  FilteredEnvironment filtered{rules.set, {}};
  for (const auto& [name, value] : caller) {
    if (rules.set.contains(name)) continue;
    if (matches_any(rules.deny, name) || (is_secret_name(name) && !matches_any(rules.allow, name))) {
      filtered.withheld.push_back(name);
    } else {
      filtered.variables.emplace(name, value);
    }
  }
  filtered.variables.insert(rules.defaults.begin(), rules.defaults.end());
  return filtered;
}

}  // namespace sbx
