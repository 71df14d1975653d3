#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sbx::ctl {

/// To standard output, as it is.
void print(std::string_view text);
/// One line to standard output, made printable.
void print_line(std::string_view text);
/// Rows in aligned columns, made printable.
void print_table(const std::vector<std::vector<std::string>>& rows);
/// Says that so many bytes of a job's output are no longer kept.
std::string dropped_mark(std::int64_t bytes);

/// sbx's own lines, to standard error, each after `[sbx]`.
void tell(std::string_view lines);

}  // namespace sbx::ctl
