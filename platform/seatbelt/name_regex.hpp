#pragma once

#include <string>
#include <string_view>

#include "policy/files/file_rule.hpp"

// Seatbelt's regular expressions, which are taken to work on bytes.
namespace sbx::seatbelt {

/// Matches this text alone.
std::string plain_regex(std::string_view text);
/// For one name with wildcards. A denial ignores letter case. Beyond ASCII, where `?` and sets cannot be
/// exact, a denial matches more and an allowance less.
std::string name_regex(std::string_view pattern, Effect effect);

}  // namespace sbx::seatbelt
