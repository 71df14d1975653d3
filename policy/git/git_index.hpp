#pragma once

#include <optional>
#include <string>

namespace sbx {

/// The modes, object names, flags and paths in a git index, without the files' times and inodes. Nothing
/// unless it is of version 2 or 3, with SHA-1.
std::optional<std::string> staged_in_index(std::string_view index);

}  // namespace sbx
