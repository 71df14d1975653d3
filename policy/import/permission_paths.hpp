#pragma once

#include <string>
#include <vector>

#include "policy/import/draft.hpp"
#include "policy/json/json_node.hpp"

namespace sbx::importing {

/// The paths of Claude Code's `Read` or `Edit` rules in one list. They follow gitignore, so their order
/// counts.
class PermissionPaths {
 public:
  void read(const JsonNode& rule, const std::string& path, Draft& draft);
  void add_to(Draft& draft, const std::string& setting) const;

 private:
  struct Denial {
    const JsonNode* rule;
    std::string pattern;
    bool yields;                            ///< Whether a later `!` can make an exception from it.
    std::vector<std::string> exceptions{};  ///< For a last name with one `*`: what that may not stand for.
  };

  void except(const JsonNode& rule, std::string name, Draft& draft);

  std::vector<Denial> denials_;
};

}  // namespace sbx::importing
