// The scripts know no command. They ask `sbxctl complete`, which reads the table and never the daemon.

#include <algorithm>
#include <filesystem>

#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "policy/load/grant.hpp"
#include "policy/load/profiles.hpp"
#include "policy/text.hpp"
#include "protocol/messages/run_result.hpp"

namespace sbx::ctl {
namespace {

using Words = std::vector<std::string>;

/// What may stand at the cursor.
struct Completion {
  /// "words", "files", "folders", or "program" and how many of the last words are the program's.
  std::string kind = "words";
  std::map<std::string, std::string_view> words{};  ///< Each with its description.
};

Completion one_of(const auto& names) {
  Completion completion;
  for (const auto& name : names) completion.words.try_emplace(name);
  return completion;
}

Completion profiles() {
  Words names = profile_names();
  std::error_code unreadable;
  const std::string folder = find_places(current_environment()).config + "/profiles";
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    const std::string name = entry.path().stem();
    if (entry.path().extension() == ".json" && shell_word(name) == name) names.push_back(name);
  }
  return one_of(names);
}

/// The next word of a command's name.
Completion commands_after(const Words& words) {
  const std::string start = words.empty() ? "" : join(words, " ") + " ";
  Completion completion;
  for (const Topic& topic : command_table()) {
    for (const CommandSpec& command : topic.commands()) {
      if (!command.words.starts_with(start)) continue;
      const Words rest = split(command.words.substr(start.size()), ' ');
      completion.words[rest.front()] = rest.size() == 1 ? command.summary : topic.title;
    }
  }
  return completion;
}

Completion targets_of(const std::string& operation) {
  if (operation == "profile") return profiles();
  const auto right = named<Right>(operation);
  return {right && (*right <= Right::remove || *right == Right::socket) ? "files" : "words"};
}

Completion values_for(const CommandSpec& command, std::string_view placeholder, const Words& operands) {
  const std::map<std::string_view, const char*> fixed{
      {"AGENT", "claude codex copilot cursor gemini opencode pi"},
      {"BACKEND", "warden bubblewrap seatbelt"},
      {"TYPE", "run refusal question grant policy traffic guard job credential"},
      {"SIGNAL", "HUP INT QUIT KILL TERM USR1 USR2 STOP CONT WINCH"},
      {"SHELL", "bash zsh fish"}};
  if (fixed.contains(placeholder)) return one_of(split(fixed.at(placeholder), ' '));
  if (placeholder == "FILE" || (placeholder.ends_with("[PATH...]") && !operands.empty())) return {"files"};
  if (placeholder == "DIR") return {"folders"};
  if (placeholder == "PROFILE") return profiles();
  if (placeholder == "VERDICT") return one_of(Names<Verdict>::list);
  if (placeholder == "COMMAND") return commands_after(operands);
  if (placeholder == "TARGET") return targets_of(operands.front());
  if (placeholder != "ACCESS") return {};
  Completion completion = one_of(Names<Right>::list);
  if (command.run == request_access) completion.words.try_emplace("profile");
  return completion;
}

Completion options_of(const CommandSpec& command, const Words& given) {
  Completion completion{.words = {{"--help", "Show its options and examples"}}};
  for (const Option& option : command.options) {
    if (!option.is_operand() && (option.repeats || std::ranges::find(given, option.name) == given.end()))
      completion.words.emplace(option.name, option.help);
  }
  return completion;
}

Completion next_operand(const CommandSpec& command, const Words& given, const Words& operands) {
  std::size_t place = 0;
  for (const Option& option : command.options) {
    if (option.is_operand() && (place++ == operands.size() || option.repeats))
      return values_for(command, option.placeholder, operands);
  }
  return options_of(command, given);
}

/// Nothing unless the cursor is in the program or its arguments.
std::optional<Completion> within_program(const CommandSpec& command, const Words& given,
                                         const std::string& last) {
  const std::size_t options = count_options(command, given);
  if (command.run != run_command || options > given.size()) return std::nullopt;
  if (options < given.size())
    return Completion{"program " + std::to_string(given.size() - options + (given[options] == "--" ? 0 : 1))};
  const bool has_command = std::ranges::any_of(
      given, [](const std::string& word) { return word == "-c" || word == "--declared"; });
  return last.starts_with('-') || has_command ? std::nullopt : std::optional(Completion{"program 1"});
}

/// For `--option=value`, it leaves only the value in `last`.
Completion arguments_of(const CommandSpec& command, const Words& given, std::string& last) {
  if (auto program = within_program(command, given, last)) return *program;
  Words operands;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (!given[i].starts_with('-')) operands.push_back(given[i]);
    const Option* option = command.find_option(given[i]);
    if (option != nullptr && !option->placeholder.empty() && ++i == given.size())
      return values_for(command, option->placeholder, operands);
  }
  if (!last.starts_with('-')) return next_operand(command, given, operands);
  const std::size_t equals = last.find('=');
  const Option* option = equals == std::string::npos ? nullptr : command.find_option(last.substr(0, equals));
  if (option == nullptr) return options_of(command, given);
  last.erase(0, equals + 1);
  return values_for(command, option->placeholder, operands);
}

Completion completion_of(Words given, std::string& last) {
  if (const auto command = find_command(given)) return arguments_of(*command, given, last);
  if (given.empty() && last.starts_with('-'))
    return {.words = {{"--help", "List the commands"}, {"--version", "Print the version"}}};
  return commands_after(given);
}

}  // namespace

int complete(const Arguments& arguments) {
  if (arguments.program.empty()) throw UsageError("give the words up to the cursor; the last may be empty");
  std::string last = arguments.program.back();
  const Completion completion = completion_of({arguments.program.begin(), arguments.program.end() - 1}, last);
  std::string text = completion.kind + "\n";
  for (const auto& [word, description] : completion.words) {
    if (word.starts_with(last)) text.append(word).append("\t").append(description).append("\n");
  }
  print(text);
  return 0;
}

int print_completion(const Arguments& arguments) {
  const std::map<std::string_view, std::string_view> scripts{
#include "completion_scripts.inc"
  };
  const std::string& shell = arguments.values.at("shell");
  const auto script = scripts.find("sbxctl." + shell);
  if (script == scripts.end())
    throw UsageError("no completion for \"" + printable(shell, 80) + "\"; give bash, zsh or fish");
  print(script->second);
  return 0;
}

}  // namespace sbx::ctl
