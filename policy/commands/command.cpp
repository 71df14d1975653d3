#include "policy/commands/command.hpp"

#include "policy/text.hpp"

namespace sbx {

std::string command_text(const Command& command) {
  if (const auto* shell = std::get_if<std::string>(&command)) return *shell;
  return shell_line(std::get<std::vector<std::string>>(command));
}

}  // namespace sbx
