#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sbx {

// Where in an attempt's folder the earlier content of each object is. Adding to a large directory is slow on
// some file systems, so only the first 32 objects are in the folder itself, and each further 32 in one of
// their own.

/// From the folder, as in `7` and `d3/100`.
std::string content_name(std::int64_t object);

/// Moves a file there. Returns false, with errno set, if it could not.
bool move_to_content(int directory, const std::string& name, int folder, std::int64_t object);

/// The objects whose content is there.
std::vector<std::int64_t> list_contents(const std::string& folder);

}  // namespace sbx
