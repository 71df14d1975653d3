#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace sbx::ctl {

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Option {
  std::string_view name;         ///< As in `--session`; an operand's has no dashes.
  std::string_view placeholder;  ///< Empty for a flag. It also decides what a shell offers for the value.
  std::string_view help;
  bool required = false;
  bool repeats = false;

  [[nodiscard]] bool is_operand() const { return !name.starts_with('-'); }
};

/// What the user gave for one command.
struct Arguments {
  std::map<std::string, std::string> values;
  std::map<std::string, std::vector<std::string>> repeated;  ///< All values of the options that may repeat.
  std::vector<std::string> program;  ///< The words after the options, for a command that takes a program.

  [[nodiscard]] bool has(const std::string& name) const { return values.contains(name); }
  [[nodiscard]] std::optional<std::string> get(const std::string& name) const {
    return has(name) ? std::optional(values.at(name)) : std::nullopt;
  }
};

/// Its texts are views of literals, so that the table costs a run next to nothing.
struct CommandSpec {
  std::string_view words;  ///< As in `session open`.
  std::string_view summary;
  int (*run)(const Arguments&);
  std::vector<Option> options;
  std::string_view examples;   ///< Lines of shell.
  std::string_view program{};  ///< For a command that takes a program, how its usage ends.

  [[nodiscard]] const Option* find_option(std::string_view name) const;
};

struct Topic {
  std::string_view title;
  std::vector<CommandSpec> (*commands)();
};

/// Every command. Parsing, help, the manual page and completion all read this.
/// `main` sets it. Help and completion are commands that read it, so it cannot be a constant of this folder.
inline std::span<const Topic> (*command_table)() = nullptr;
std::vector<CommandSpec> all_commands();
/// The second words of the commands that begin with this one, as `session` has them.
std::vector<std::string> subcommands_of(const std::string& group);

/// Takes a command's own words off the front, if they are there.
std::optional<CommandSpec> find_command(std::vector<std::string>& words);
/// The same, or a UsageError that names the nearest.
CommandSpec take_command(std::vector<std::string>& words);
/// How many of the words after the command are options, before its program or `--`.
std::size_t count_options(const CommandSpec& command, const std::vector<std::string>& words);
/// Nothing if the user asked for help. Throws a UsageError.
std::optional<Arguments> parse_arguments(const CommandSpec& command, std::vector<std::string> words);

}  // namespace sbx::ctl
