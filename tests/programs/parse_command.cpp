// Reads its arguments as sbxctl does, and runs nothing. It prints the command's name.

#include <iostream>

#include "client/sbxctl/command_table.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "client/sbxctl/commands/run_options.hpp"

int main(int count, char** given) {
  sbx::ctl::command_table = sbx::ctl::sbxctl_commands;
  namespace ctl = sbx::ctl;
  try {
    std::vector<std::string> words(given + 1, given + count);
    if (words == std::vector<std::string>{"--version"}) return 0;
    const ctl::CommandSpec command = ctl::take_command(words);
    const auto arguments = ctl::parse_arguments(command, words);
    if (arguments && command.run == ctl::run_command) ctl::run_request(*arguments);
    std::cout << command.words << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return ctl::exit_error;
  }
}
