#pragma once

#include <string>

#include "policy/files/file_rules.hpp"

namespace sbx {

/// The three rungs at a glance, as in `rwd`, `r--` or `---`.
inline std::string rights(const FileRules& rules, std::string_view path) {
  const auto letter = [&](Access access, char yes) { return rules.decide(path, access).allowed ? yes : '-'; };
  return {letter(Access::read, 'r'), letter(Access::write, 'w'), letter(Access::remove, 'd')};
}

}  // namespace sbx
