#pragma once

#include <string>
#include <string_view>

namespace sbx {

// A denial that was pasted from a page or from another tool's settings can look right and match nothing.

/// Each space beyond ASCII becomes a plain one, and what takes no room is dropped.
std::string with_plain_spaces(std::string_view text);

// Each says why the text would match nothing that was meant, with the remedy. It is empty if all is well.
std::string flaw_in_denied_path(std::string_view pattern);
std::string flaw_in_denied_variable(std::string_view pattern);
std::string flaw_in_denied_command(std::string_view rule);

}  // namespace sbx
