#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/protection/harm.hpp"

namespace sbx {

/// The change of one file, which is missing on a side that has no text. Empty if there is none.
std::string unified_diff(const std::string& name, const std::optional<std::string>& before,
                         const std::optional<std::string>& after);

/// For people: a unified diff, with a line before it for a link or a program.
std::string diff_of_versions(const std::string& path, const Version& before, const Version& after);

/// Each with its line break, which the last may lack.
std::vector<std::string> lines_of(std::string_view text);

}  // namespace sbx
