// Reads its arguments as sbxctl does, and runs nothing. It prints the command's name.

#include <iostream>

#include "client/sbxctl/commands.hpp"
#include "client/sbxctl/run_options.hpp"

int main(int count, char** given) {
  using namespace sbx::ctl;
  try {
    std::vector<std::string> words(given + 1, given + count);
    if (words == std::vector<std::string>{"--version"}) return 0;
    const CommandSpec command = take_command(words);
    const auto arguments = parse_arguments(command, words);
    if (arguments && command.run == run_command) run_request(*arguments);
    std::cout << command.words << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return exit_error;
  }
}
