#include <csignal>

#include "client/sbxctl/approve/approver.hpp"
#include "client/sbxctl/approve/desktop_dialog.hpp"
#include "client/sbxctl/approve/json_dialog.hpp"
#include "client/sbxctl/approve/terminal_dialog.hpp"
#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::ctl {
namespace {

std::unique_ptr<Dialog> choose_dialog(const Arguments& arguments) {
  if (arguments.has("--json") && arguments.has("--desktop"))
    throw UsageError("give --json or --desktop, not both");
  if (arguments.has("--json")) return std::make_unique<JsonDialog>();
  if (arguments.has("--desktop")) return std::make_unique<DesktopDialog>();
  return std::make_unique<TerminalDialog>(TerminalDialog::Use::alone);
}

}  // namespace

int approve(const Arguments& arguments) {
  // Caught, so that the dialog restores the terminal or closes its window.
  const SignalPipe signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT};
  Approver approver(choose_dialog(arguments), arguments.get("--session"));
  for (;;) {
    std::vector<pollfd> sources = approver.sources();
    sources.push_back({signals.fd(), POLLIN, 0});
    if (await_events(sources, -1) < 0) continue;
    if (sources.back().revents != 0 || !approver.serve(sources)) return 0;
  }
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
