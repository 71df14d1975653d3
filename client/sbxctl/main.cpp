#include <algorithm>

#include "client/sbxctl/commands.hpp"
#include "client/sbxctl/console.hpp"
#include "client/sbxctl/requests.hpp"
#include "platform/posix/process.hpp"
#include "policy/text.hpp"
#include "protocol/run_result.hpp"

namespace sbx::ctl {
namespace {

using Words = std::vector<std::string>;

void print_overview(const std::string& group) {
  print("sbxctl runs commands in a sandbox, and says what was refused and why.\n\nCommands:\n");
  std::vector<Words> rows;
  for (const CommandSpec& command : command_table()) {
    if (command.words.starts_with(group)) rows.push_back({"", command.words, command.summary});
  }
  print_table(rows);
  print("\nTry: sbxctl run -c 'touch ~/outside'\nFor a command's options: sbxctl COMMAND --help\n");
}

bool asks_for_help(const std::string& word) { return word == "--help" || word == "-h" || word == "help"; }

/// Takes the command's own words off the front.
const CommandSpec& take_command(Words& words) {
  Words names;
  for (const CommandSpec& command : command_table()) {
    const Words own = split(command.words, ' ');
    if (words.size() >= own.size() && std::equal(own.begin(), own.end(), words.begin())) {
      words.erase(words.begin(), words.begin() + std::ssize(own));
      return command;
    }
    names.push_back(command.words);
  }
  if (words.empty()) throw UsageError("no command was given");
  const bool group =
      std::ranges::any_of(names, [&](const std::string& name) { return name.starts_with(words[0] + " "); });
  const std::string given = group && words.size() > 1 ? words[0] + " " + words[1] : words[0];
  throw UsageError("no command \"" + printable(given, 80) + "\"; the nearest is \"" + nearest(given, names) +
                   "\"");
}

int report_failure(const Words& words, std::string_view name, const std::string& message) {
  tell(printable(message));
  if (words.empty() || words[0] == "run" || words[0] == "shell" || words[0] == "action")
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
    } else if (!words.empty() && asks_for_help(words[0])) {
      print_overview("");
    } else if (words.size() == 2 && asks_for_help(words[1]) &&
               (words[0] == "session" || words[0] == "policy")) {
      print_overview(words[0]);
    } else {
      Words rest = words;
      const CommandSpec& command = take_command(rest);
      help = "sbxctl " + command.words + " --help";
      if (const auto arguments = parse_arguments(command, std::move(rest))) return command.run(*arguments);
    }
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
  try {
    return sbx::ctl::dispatch({words + 1, words + count});
  } catch (const std::exception&) {
    // Even the error could not be printed.
    return sbx::ctl::exit_error;
  }
}
