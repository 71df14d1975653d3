#include "client/sbxctl/cli/help.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "client/sbxctl/cli/console.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t page_width = 80;

/// The overview opens with these, in this order.
constexpr auto for_newcomers = std::to_array<std::string_view>({"agent", "run", "approve", "allow", "undo"});
/// Only programs call these. The overview leaves them to the manual page.
constexpr auto for_programs = std::to_array<std::string_view>(
    {"complete", "credential", "describe", "events", "hook", "manual", "request"});

void print_heading(std::string_view title) {
  print("\n" + toned(std::string(title) + ":", Tone::strong) + "\n");
}

Words wrapped(std::string_view text, std::size_t width) {
  Words lines;
  for (const std::string& word : split(text, ' ')) {
    if (lines.empty() || lines.back().size() + word.size() >= width) {
      lines.push_back(word);
    } else {
      lines.back() += " " + word;
    }
  }
  return lines;
}

void print_item(std::string label, std::size_t label_width, std::string_view text) {
  Rows rows;
  for (const std::string& line : wrapped(text, page_width - label_width - 4)) {
    label.resize(label_width, ' ');
    rows.push_back({"", std::exchange(label, ""), line});
  }
  print_table(rows);
}

void print_commands(const std::vector<CommandSpec>& commands, const std::vector<CommandSpec>& aligned_with) {
  std::size_t width = 0;
  for (const CommandSpec& command : aligned_with) width = std::max(width, command.words.size());
  for (const CommandSpec& command : commands) print_item(std::string(command.words), width, command.summary);
}

void print_examples(std::span<const CommandSpec> commands) {
  print_heading("Examples");
  for (const CommandSpec& command : commands) {
    for (const std::string& line : split(command.examples, '\n')) print_line("  " + line);
  }
}

void print_overview() {
  print_line("sbxctl runs commands in a sandbox, and says what was refused and why.");
  const std::vector<CommandSpec> all = all_commands();
  std::vector<CommandSpec> first;
  for (const std::string_view words : for_newcomers)
    std::ranges::copy_if(all, std::back_inserter(first), [&](const auto& one) { return one.words == words; });
  print_heading("Start here");
  print_commands(first, all);
  for (const Topic& topic : command_table()) {
    std::vector<CommandSpec> commands = topic.commands();
    std::erase_if(commands, [](const CommandSpec& one) {
      return std::ranges::count(for_newcomers, one.words) + std::ranges::count(for_programs, one.words) > 0;
    });
    print_heading(topic.title);
    print_commands(commands, all);
  }
  print_line("");
  print_line("For a command's options and examples: sbxctl help COMMAND");
  print_line("For all commands, with those that only programs call: man sbxctl");
}

void print_group(const std::string& group) {
  std::vector<CommandSpec> commands = all_commands();
  std::erase_if(commands,
                [&](const CommandSpec& command) { return !command.words.starts_with(group + " "); });
  print_line("Usage: sbxctl " + group + " COMMAND [OPTION...]");
  print_heading("Commands");
  print_commands(commands, commands);
  print_examples(commands);
  print("\nFor a command's options: sbxctl help " + group + " COMMAND\n");
}

}  // namespace

std::string label_of(const Option& option) {
  if (option.is_operand()) return std::string(option.placeholder);
  return std::string(trim(std::string(option.name) + " " + std::string(option.placeholder)));
}

std::string usage_of(const CommandSpec& command) {
  Words words{"sbxctl", std::string(command.words)};
  bool has_more = false;
  for (const Option& option : command.options) {
    if (option.required) words.push_back(label_of(option));
    if (!option.required && option.is_operand()) words.push_back("[" + label_of(option) + "]");
    has_more = has_more || (!option.required && !option.is_operand());
  }
  if (has_more) words.emplace_back("[OPTION...]");
  if (!command.program.empty()) words.emplace_back(command.program);
  return join(words, " ");
}

void print_help(const CommandSpec& command) {
  print_line(std::string(command.summary) + ".");
  print_heading("Usage");
  print_line("  " + usage_of(command));
  std::size_t width = 0;
  for (const Option& option : command.options) width = std::max(width, label_of(option).size());
  if (!command.options.empty()) print_heading("Arguments");
  for (const Option& option : command.options) print_item(label_of(option), width, option.help);
  print_examples({&command, 1});
}

int show_help(const Arguments& arguments) {
  Words words = arguments.has("command") ? arguments.repeated.at("command") : Words{};
  if (words.empty()) {
    print_overview();
  } else if (words.size() == 1 && !subcommands_of(words[0]).empty()) {
    print_group(words[0]);
  } else {
    print_help(take_command(words));
  }
  return 0;
}

}  // namespace sbx::ctl
