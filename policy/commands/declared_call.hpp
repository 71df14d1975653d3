#pragma once

#include <stdexcept>
#include "policy/commands/command_rules.hpp"
#include "policy/files/disk.hpp"

namespace sbx {

/// A declared command by its name, with values for its placeholders.
struct DeclaredCall {
  std::string name;
  TemplateValues values;
};

/// A call that does not fit what was declared. The message lists what would.
class CallError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct FilledCommand {
  std::string text;
  std::string directory;
  TemplateValues values;  ///< As they stand in the text.
};

/// `directory` is the caller's, where relative paths start. Throws a CallError.
FilledCommand fill_declared(const CommandRules& rules, const DeclaredCall& call, const std::string& workspace,
                            const std::string& directory, const Disk& disk);

/// As in `--declared test --value files=...`.
std::string usage_of(const std::string& name, const DeclaredCommand& command);

/// The names of the declared commands that begin most like this simple command, and that no rule denies.
std::vector<std::string> declared_like(const CommandRules& rules, const std::string& simple_command);

}  // namespace sbx
