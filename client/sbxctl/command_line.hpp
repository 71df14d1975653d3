#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace sbx::ctl {

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Option {
  std::string name;         ///< As in `--session`; an operand's has no dashes.
  std::string placeholder;  ///< Empty for a flag.
  std::string help;
  bool required = false;
  bool repeats = false;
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

struct CommandSpec {
  std::string words;  ///< As in `session open`.
  std::string summary;
  int (*run)(const Arguments&);
  std::vector<Option> options;
  bool takes_program = false;
};

const std::vector<CommandSpec>& command_table();

/// Nothing if the user asked for help, which is then printed. Throws a UsageError.
std::optional<Arguments> parse_arguments(const CommandSpec& command, std::vector<std::string> words);

}  // namespace sbx::ctl
