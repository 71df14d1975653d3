#include "client/sbxctl/commands/run_options.hpp"

#include <sys/stat.h>
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/terminal/user_terminal.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {
namespace {

void choose_command(const Arguments& arguments, RunRequest& request) {
  const bool declared = arguments.has("--declared");
  if (std::ranges::count(std::array{arguments.has("-c"), declared, !arguments.program.empty()}, true) != 1)
    throw UsageError("give either -c STRING or a program to run, or --declared NAME");
  if (arguments.has("--value") && !declared) throw UsageError("--value is only for --declared");
  if (declared && arguments.has("--unsandboxed"))
    throw UsageError("--declared excludes --unsandboxed: the policy says where a declared command runs");
  if (arguments.has("--unsandboxed") != arguments.has("--reason"))
    throw UsageError("--unsandboxed and --reason TEXT go together");
  if (declared) request.declared = {arguments.values.at("--declared"), values_of(arguments)};
  request.command = arguments.has("-c") ? Command(arguments.values.at("-c")) : Command(arguments.program);
  request.unsandboxed = arguments.has("--unsandboxed");
  request.reason = arguments.get("--reason").value_or("");
}

std::optional<OutputLimits> output_limits(const Arguments& arguments) {
  OutputLimits limits;
  bool wanted = arguments.has("--for-model");
  for (const auto& [limit, field, option, least, most] : output_limit_ranges) {
    if (!arguments.has(option)) continue;
    const auto number = parse_number<std::uint32_t>(arguments.values.at(option));
    if (!number || *number < least || *number > most)
      throw UsageError(std::string(option) + " takes a whole number from " + std::to_string(least) + " to " +
                       std::to_string(most));
    limits.*limit = *number;
    wanted = true;
  }
  return wanted ? std::optional(limits) : std::nullopt;
}

}  // namespace

TemplateValues values_of(const Arguments& arguments) {
  TemplateValues values;
  if (!arguments.has("--value")) return values;
  for (const std::string& pair : arguments.repeated.at("--value")) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string::npos || !is_utf8(pair.substr(0, equals)))
      throw UsageError("--value takes KEY=VALUE");
    values[pair.substr(0, equals)].push_back(pair.substr(equals + 1));
  }
  return values;
}

std::optional<double> timeout_of(const Arguments& arguments) {
  if (!arguments.has("--timeout")) return std::nullopt;
  const std::string& text = arguments.values.at("--timeout");
  // Apple's library has no `from_chars` for fractions, and `strtod` alone takes too many spellings.
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  if (text.find_first_not_of("0123456789.") != std::string::npos || *end != '\0' || !std::isfinite(seconds) ||
      seconds <= 0)
    throw UsageError("--timeout takes a number of seconds above 0, as in --timeout 30");
  return seconds;
}

RunRequest run_request(const Arguments& arguments) {
  RunRequest request;
  choose_command(arguments, request);
  request.session = session_request(arguments);
  if (const auto turn = arguments.get("--turn")) request.session.environment["SBX_TURN"] = *turn;
  request.umask = ::umask(0);
  ::umask(static_cast<mode_t>(request.umask));
  request.timeout = timeout_of(arguments);
  request.shape = output_limits(arguments);
  if (arguments.has("--tty")) request.terminal = terminal_size();
  request.background = arguments.has("--background");
  if (request.background && request.shape)
    throw UsageError("--background excludes --for-model and its limits; read the output with sbxctl logs");
  if (request.background && arguments.has("--ask"))
    throw UsageError("--background excludes --ask; answer with sbxctl approve");
  if (const auto result = arguments.get("--result"); result && request.background)
    request.result_file = tidy_path(absolute_path(request.session.directory, *result));
  return request;
}

}  // namespace sbx::ctl
