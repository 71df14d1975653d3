#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sbx::ctl {

// The paths in the input of agents' tools. No I/O.

/// The path as given, and as tools are known to tidy it: without blanks around it, or an `@` before it.
std::vector<std::string> spellings_of_path(std::string_view path);

/// The files that a patch in the format of `apply_patch` may change. A line that only looks like a header
/// counts too.
std::vector<std::string> paths_in_patch(std::string_view patch);

}  // namespace sbx::ctl
