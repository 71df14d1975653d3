#include <algorithm>

#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/help.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/command_table.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "platform/posix/process.hpp"
#include "policy/text.hpp"
#include "protocol/messages/run_result.hpp"

namespace sbx::ctl {
namespace {

using Words = std::vector<std::string>;

bool asks_for_help(const std::string& word) { return word == "--help" || word == "-h" || word == "help"; }

/// `--help` and `session --help` are other spellings of the command `help`.
Words with_help_first(Words words) {
  if (!words.empty() && asks_for_help(words[0])) words[0] = "help";
  if (words.size() == 2 && asks_for_help(words[1]) && !subcommands_of(words[0]).empty())
    return {"help", words[0]};
  return words;
}

int report_failure(const Words& words, std::string_view name, const std::string& message) {
  tell(printable(message));
  if (words.empty() || words[0] == "run" || words[0] == "shell" || words[0] == "agent" ||
      words[0] == "action")
    return words.empty() ? exit_error : exit_status::sbx_failed;
  if (std::ranges::find(words, "--json") != words.end())
    print_json({{"error", name}, {"message", printable(message)}});
  return name == name_of(Fault::busy) || name == name_of(Fault::not_grantable) ||
                 name == name_of(Fault::stale_run)
             ? exit_no
             : exit_error;
}

int dispatch(const Words& words) {
  std::string help = "sbxctl --help";
  try {
    fill_standard_descriptors();
    if (words == Words{"--version"}) {
      print_line("sbxctl " SBX_VERSION);
      return 0;
    }
    Words rest = with_help_first(words);
    const CommandSpec command = take_command(rest);
    if (command.run != show_help) help = "sbxctl " + std::string(command.words) + " --help";
    if (const auto arguments = parse_arguments(command, std::move(rest))) return command.run(*arguments);
    print_help(command);
    return 0;
  } catch (const UsageError& error) {
    return report_failure(words, "usage", std::string(error.what()) + "; see: " + help);
  } catch (const RpcError& error) {
    return report_failure(words, name_of(error.fault()), error.what());
  } catch (const std::exception& error) {
    return report_failure(words, name_of(Fault::internal_error), error.what());
  }
}

}  // namespace
}  // namespace sbx::ctl

int main(int count, char** words) {
  sbx::ctl::command_table = sbx::ctl::sbxctl_commands;
  try {
    return sbx::ctl::dispatch({words + 1, words + count});
  } catch (const std::exception&) {
    // Even the error could not be printed.
    return sbx::ctl::exit_error;
  }
}
