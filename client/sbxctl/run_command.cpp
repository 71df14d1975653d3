#include <sys/stat.h>

#include <charconv>
#include <cmath>
#include <csignal>

#include "client/sbxctl/commands.hpp"
#include "client/sbxctl/console.hpp"
#include "client/sbxctl/relay.hpp"
#include "client/sbxctl/requests.hpp"
#include "client/sbxctl/result_file.hpp"
#include "client/sbxctl/terminal_dialog.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {
namespace {

double seconds_in(std::string_view text) {
  double seconds = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seconds, std::chars_format::fixed);
  if (error != std::errc() || end != text.end() || !std::isfinite(seconds) || seconds <= 0) {
    throw UsageError("--timeout takes a number of seconds above 0, as in --timeout 30");
  }
  return seconds;
}

RunRequest run_request(const Arguments& arguments) {
  const auto shell = arguments.get("-c");
  if (shell.has_value() == !arguments.program.empty())
    throw UsageError("give either -c STRING or a program to run");
  RunRequest request;
  request.session = session_request(arguments);
  request.command = shell ? Command(*shell) : Command(arguments.program);
  request.umask = ::umask(0);
  ::umask(request.umask);
  if (const auto timeout = arguments.get("--timeout")) request.timeout = seconds_in(*timeout);
  return request;
}

struct Ended {
  RunResult result;
  bool interrupted = false;
};

Ended carry_out(const Arguments& arguments) {
  Ended ended;
  ended.result.outcome = Outcome::failed_to_start;
  try {
    RunRequest request = run_request(arguments);
    Client client = connect();
    std::optional<Approver> approver;
    if (arguments.has("--ask")) {
      auto dialog = std::make_unique<TerminalDialog>(TerminalDialog::Use::beside_a_command);
      approver.emplace(std::move(dialog),
                       Fields(client.call("session.open", to_json(request.session))).text("name"));
    }
    Relay relay(client, std::move(request), approver ? &*approver : nullptr);
    ended.result.outcome = Outcome::lost;
    ended.result = relay.finish();
    ended.interrupted = ended.result.signal == SIGINT && relay.was_sent(SIGINT);
  } catch (const std::exception& error) {
    // A result is written all the same, or an earlier run's would pass for this one's.
    ended.result.session = printable(arguments.get("--session").value_or(""));
    ended.result.notice = printable(error.what());
    ended.result.noteworthy = true;
  }
  return ended;
}

}  // namespace

int run_command(const Arguments& arguments) {
  std::optional<ResultFile> file;
  if (const auto path = arguments.get("--result")) file.emplace(*path);
  const auto [result, interrupted] = carry_out(arguments);
  if (result.noteworthy) tell(result.notice);
  try {
    if (file) file->write(result);
  } catch (const std::system_error& error) {
    // The command has run, so its status stands.
    tell(error.what());
  }
  // A shell stops its script on Ctrl-C only if the child died of it.
  if (interrupted) static_cast<void>(::raise(SIGINT));
  return result.exit_code;
}

}  // namespace sbx::ctl
