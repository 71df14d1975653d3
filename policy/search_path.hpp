#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sbx {

/// Where a program of this name may be, in order, for a value of PATH. Relative folders are left out: they
/// would mean a working directory, which a command can write.
std::vector<std::string> places_on_path(std::string_view path_variable, std::string_view name);

}  // namespace sbx
