#include <unistd.h>
#include <cerrno>
#include <csignal>

#include "client/sbxctl/approve/approver.hpp"
#include "client/sbxctl/approve/desktop_dialog.hpp"
#include "client/sbxctl/approve/json_dialog.hpp"
#include "client/sbxctl/approve/popup.hpp"
#include "client/sbxctl/approve/terminal_dialog.hpp"
#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "platform/posix/system_error.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::ctl {
namespace {

std::unique_ptr<Dialog> choose_dialog(const Arguments& arguments) {
  if (arguments.has("--json") && arguments.has("--desktop"))
    throw UsageError("give --json or --desktop, not both");
  if (arguments.has("--json")) return std::make_unique<JsonDialog>();
  if (arguments.has("--desktop") || arguments.has("--popup")) return std::make_unique<DesktopDialog>();
  return std::make_unique<TerminalDialog>(arguments.has("--question") ? TerminalDialog::Use::popup
                                                                      : TerminalDialog::Use::alone);
}

}  // namespace

int approve(const Arguments& arguments) {
  std::vector<std::string> words{"approve"};
  for (const char* option : {"--session", "--question"}) {
    if (const auto value = arguments.get(option)) words.insert(words.end(), {option, *value});
  }
  if (arguments.has("--popup") && run_in_popup(words)) return 0;
  // Caught, so that the dialog restores the terminal or closes its window.
  const SignalPipe signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT};
  Approver approver(choose_dialog(arguments), arguments.get("--session"),
                    arguments.get("--question").value_or(""));
  while (!approver.is_done()) {
    std::vector<pollfd> sources = approver.sources();
    sources.push_back({signals.fd(), POLLIN, 0});
    if (await_events(sources, -1) < 0) continue;
    if (sources.back().revents != 0 || !approver.serve(sources)) break;
  }
  return 0;
}

// A program of its own, so that no other command has to load ncurses.
int show_top(const Arguments& /*arguments*/) {
  const std::string program = program_directory() + "/sbx-top";
  ::execv(program.c_str(), StringArray(std::vector{program}).get());
  throw SystemError(errno, "cannot start " + program);
}

int request_access(const Arguments& arguments) {
  json::object params = access_params(arguments);
  params["reason"] = encode_bytes(arguments.values.at("--reason"));
  const json::object ruling = connect().call("access.request", std::move(params));
  present(arguments, ruling, [](const Fields& fields) {
    print_line((fields.flag("granted") ? "Yes: " : "No: ") + fields.text("explanation"));
  });
  return Fields(ruling).flag("granted") ? 0 : exit_no;
}

}  // namespace sbx::ctl
