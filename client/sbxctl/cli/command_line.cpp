#include "client/sbxctl/cli/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "policy/text.hpp"

namespace sbx::ctl {
namespace {

using Words = std::vector<std::string>;

/// Takes the program and its arguments off the end. CLI11 would read options and lists into them.
Words take_program(const CommandSpec& command, Words& words) {
  const std::size_t end = count_options(command, words);
  if (end >= words.size()) return {};
  Words program(words.begin() + static_cast<long>(end) + (words[end] == "--" ? 1 : 0), words.end());
  words.resize(end);
  return program;
}

void add_option(CLI::App& app, const Option& option, Arguments& arguments) {
  const std::string name(option.name);
  CLI::Option* added =
      option.placeholder.empty() ? app.add_flag(name)->disable_flag_override() : app.add_option(name);
  added->required(option.required);
  if (option.repeats) added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (option.repeats && option.is_operand())
    added->expected(0, CLI::detail::expected_max_vector_size)->allow_extra_args();
  added->each([&arguments, &option](const std::string& value) {
    arguments.values[std::string(option.name)] = value;
    if (option.repeats) arguments.repeated[std::string(option.name)].push_back(value);
  });
}

std::string no_such(const std::string& noun, const std::string& given, const Words& names) {
  return "no " + noun + " \"" + printable(given, 80) + "\"; the nearest is \"" + nearest(given, names) + "\"";
}

void refuse_unknown_options(const CommandSpec& command, const Words& left_over) {
  Words names{"--help"};
  for (const Option& option : command.options) {
    if (!option.is_operand()) names.emplace_back(option.name);
  }
  for (const std::string& word : left_over) {
    if (word == "--") return;
    if (word.size() > 1 && word.starts_with('-'))
      throw UsageError(no_such("option", word.substr(0, word.find('=')), names));
  }
}

}  // namespace

const Option* CommandSpec::find_option(std::string_view name) const {
  const auto option = std::ranges::find(options, name, &Option::name);
  return option == options.end() || option->is_operand() ? nullptr : &*option;
}

std::vector<CommandSpec> all_commands() {
  std::vector<CommandSpec> commands;
  for (const Topic& topic : command_table())
    std::ranges::move(topic.commands(), std::back_inserter(commands));
  return commands;
}

Words subcommands_of(const std::string& group) {
  Words names;
  for (const CommandSpec& command : all_commands()) {
    if (command.words.starts_with(group + " ")) names.emplace_back(command.words.substr(group.size() + 1));
  }
  return names;
}

std::optional<CommandSpec> find_command(Words& words) {
  for (const Topic& topic : command_table()) {
    for (CommandSpec& command : topic.commands()) {
      const Words own = split(command.words, ' ');
      if (words.size() < own.size() || !std::equal(own.begin(), own.end(), words.begin())) continue;
      words.erase(words.begin(), words.begin() + std::ssize(own));
      return std::move(command);
    }
  }
  return std::nullopt;
}

CommandSpec take_command(Words& words) {
  if (auto command = find_command(words)) return std::move(*command);
  if (words.empty()) throw UsageError("no command was given");
  if (Words names = subcommands_of(words[0]); !names.empty()) {
    if (words.size() == 1 || words[1].starts_with('-'))
      throw UsageError(words[0] + " needs one of: " + join(names, ", "));
    for (std::string& name : names) name.insert(0, words[0] + " ");
    throw UsageError(no_such("command", words[0] + " " + words[1], names));
  }
  Words names;
  for (const CommandSpec& command : all_commands()) names.push_back(split(command.words, ' ').front());
  throw UsageError(no_such("command", words[0], names));
}

std::size_t count_options(const CommandSpec& command, const Words& words) {
  std::size_t end = 0;
  while (end < words.size() && words[end].starts_with('-') && words[end] != "--") {
    const Option* option = command.find_option(words[end]);
    end += option != nullptr && !option->placeholder.empty() ? 2U : 1U;
  }
  return end;
}

std::optional<Arguments> parse_arguments(const CommandSpec& command, Words words) {
  Arguments arguments;
  if (!command.program.empty()) arguments.program = take_program(command, words);
  CLI::App app("", "sbxctl " + std::string(command.words));
  for (const Option& option : command.options) add_option(app, option, arguments);
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    refuse_unknown_options(command, app.remaining());
    throw UsageError(error.what());
  }
  return arguments;
}

}  // namespace sbx::ctl
