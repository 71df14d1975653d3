#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace sbx {

using Environment = std::map<std::string, std::string, std::less<>>;

/// The value; empty if the variable is unset.
std::string variable(const Environment& environment, std::string_view name);

struct EnvironmentRules {
  std::vector<std::string> allow;  ///< Names, with wildcards, that pass although they look secret.
  std::vector<std::string> deny;
  Environment set;
  Environment defaults;  ///< Set unless the caller has set them.
};

struct FilteredEnvironment {
  Environment variables;
  std::vector<std::string> withheld;
};

/// Whether the name marks a token, a key or a password.
bool is_secret_name(std::string_view name);
FilteredEnvironment filter_environment(const Environment& caller, const EnvironmentRules& rules);

}  // namespace sbx
