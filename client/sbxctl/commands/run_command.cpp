
#include <unistd.h>
#include <csignal>
#include <memory>

#include "client/sbxctl/approve/terminal_dialog.hpp"
#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "client/sbxctl/commands/run_options.hpp"
#include "client/sbxctl/terminal/overlay_dialog.hpp"
#include "client/sbxctl/terminal/relay.hpp"
#include "platform/posix/process.hpp"
#include "platform/results/result_file.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {
namespace {

struct Ended {
  RunResult result;
  bool interrupted = false;
  bool goes_on = false;  ///< In the background, so there is no result yet.
};

Ended start_job(Client& client, const RunRequest& request) {
  const json::object started = client.call("run.start", to_json(request));
  const std::string run = Fields(started).text("run");
  if (Fields(started).flag("refused"))
    return {read_run_result(Fields(client.call("run.wait", {{"run", run}})).object("result"))};
  print_line(run);
  return {.result = {}, .goes_on = true};
}

std::unique_ptr<Dialog> dialog_for(const std::shared_ptr<SharedScreen>& screen) {
  if (screen) return std::make_unique<OverlayDialog>(screen);
  return std::make_unique<TerminalDialog>(TerminalDialog::Use::beside_a_command);
}

Ended carry_out(const Arguments& arguments) {
  Ended ended;
  ended.result.outcome = Outcome::failed_to_start;
  try {
    const RunRequest request = run_request(arguments);
    Client client = connect();
    if (request.background) return start_job(client, request);
    std::optional<Approver> approver;
    const bool shares_screen = arguments.has("--ask") && request.terminal && ::isatty(STDOUT_FILENO) == 1;
    const auto screen = shares_screen ? std::make_shared<SharedScreen>() : nullptr;
    if (arguments.has("--ask")) {
      approver.emplace(dialog_for(screen),
                       Fields(client.call("session.open", to_json(request.session))).text("name"));
    }
    Relay relay(client, request, approver ? &*approver : nullptr, screen);
    ended.result.outcome = Outcome::lost;
    ended.result = relay.finish().value();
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
  const auto [result, interrupted, goes_on] = carry_out(arguments);
  if (goes_on) return 0;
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

int run_shell(const Arguments& arguments) {
  Arguments run = arguments;
  const std::string shell = variable(current_environment(), "SHELL");
  run.program = {shell.empty() ? "/bin/sh" : shell};
  run.values["--tty"] = "";
  if (::isatty(STDIN_FILENO) == 1 && !run.has("--background")) run.values["--ask"] = "";
  return run_command(run);
}

}  // namespace sbx::ctl
