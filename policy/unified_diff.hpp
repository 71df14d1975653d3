#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sbx {

/// The change of one file, which is missing on a side that has no text. Empty if there is none.
std::string unified_diff(const std::string& name, const std::optional<std::string>& before,
                         const std::optional<std::string>& after);

/// Each with its line break, which the last may lack.
std::vector<std::string> lines_of(std::string_view text);

}  // namespace sbx
