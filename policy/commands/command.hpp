#pragma once

#include <string>
#include <variant>
#include <vector>

namespace sbx {

/// A string for the shell, or a program and its arguments.
using Command = std::variant<std::string, std::vector<std::string>>;

/// The command as a person would type it.
std::string command_text(const Command& command);

}  // namespace sbx
