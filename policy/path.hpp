#pragma once

#include <string>
#include <string_view>

// Paths as text. Nothing here looks at the disk.
namespace sbx {

/// Removes and returns the first component; empty when none is left.
std::string_view take_component(std::string_view& path);
std::string child_path(std::string_view directory, std::string_view name);
/// `path` itself if it is absolute, else from `directory`.
std::string absolute_path(std::string_view directory, std::string_view path);
/// Without `.` and repeated or trailing slashes. `..` stays, because only the disk knows where it leads.
std::string tidy_path(std::string_view path);

// These take tidy, absolute paths.
std::string parent_path(std::string_view path);
std::string_view base_name(std::string_view path);
bool is_within(std::string_view path, std::string_view tree);

}  // namespace sbx
