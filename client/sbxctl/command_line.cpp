#include "client/sbxctl/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "client/sbxctl/console.hpp"

namespace sbx::ctl {
namespace {

bool takes_value(const CommandSpec& command, const std::string& word) {
  const auto option = std::ranges::find(command.options, word, &Option::name);
  return option != command.options.end() && !option->placeholder.empty();
}

/// Takes the program and its arguments off the end. CLI11 would read options and lists into them.
std::vector<std::string> take_program(const CommandSpec& command, std::vector<std::string>& words) {
  std::size_t end = 0;
  while (end < words.size() && words[end].starts_with('-') && words[end] != "--")
    end += takes_value(command, words[end]) ? 2U : 1U;
  if (end >= words.size()) return {};
  std::vector<std::string> program(words.begin() + static_cast<long>(end) + (words[end] == "--" ? 1 : 0),
                                   words.end());
  words.resize(end);
  return program;
}

}  // namespace

std::optional<Arguments> parse_arguments(const CommandSpec& command, std::vector<std::string> words) {
  Arguments arguments;
  if (command.takes_program) arguments.program = take_program(command, words);
  CLI::App app(command.summary, "sbxctl " + command.words);
  if (command.takes_program)
    app.footer("Give -c STRING, or --declared NAME, or after the options [--] PROGRAM [ARG...].");
  for (const Option& option : command.options) {
    CLI::Option* added = option.placeholder.empty()
                             ? app.add_flag(option.name)->disable_flag_override()
                             : app.add_option(option.name)->type_name(option.placeholder);
    added->description(option.help)->required(option.required);
    if (option.repeats) added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    if (option.repeats && !option.name.starts_with('-'))
      added->expected(0, CLI::detail::expected_max_vector_size)->allow_extra_args();
    added->each([&arguments, &option](const std::string& value) {
      arguments.values[option.name] = value;
      if (option.repeats) arguments.repeated[option.name].push_back(value);
    });
  }
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  return arguments;
}

}  // namespace sbx::ctl
