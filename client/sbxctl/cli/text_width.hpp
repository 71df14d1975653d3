#pragma once

#include <string>
#include <string_view>

namespace sbx::ctl {

/// The columns that a printable text takes on a UTF-8 terminal.
std::size_t width_of(std::string_view text);
/// The text, or as much of its start as fits with "..." after it.
std::string cut_to_width(std::string_view text, std::size_t columns);

}  // namespace sbx::ctl
