#include "client/sbxctl/commands.hpp"
#include "client/sbxctl/console.hpp"
#include "client/sbxctl/requests.hpp"
#include "client/sbxctl/session_view.hpp"
#include "platform/posix/process.hpp"
#include "policy/text.hpp"
#include "protocol/bytes.hpp"
#include "protocol/run_result.hpp"

namespace sbx::ctl {
namespace {

std::string details_of(const Fields& event) {
  if (event.has("violation")) {
    const Violation violation = read_violation(event.object("violation"));
    return violation.operation + " " + violation.target + " (" + violation.program + "): " + violation.rule;
  }
  if (event.has("result")) {
    const Fields result = event.object("result");
    return result.text("outcome") + " " + std::to_string(result.integer("exitCode")) + ", " +
           result.text("verdict");
  }
  return printable(event.optional_text("command").value_or(event.optional_text("workspace").value_or("")),
                   200);
}

void print_event(const Fields& event) {
  const std::string run = event.has("run") ? " " + event.text("run") : "";
  print_line(trim(event.text("time") + " " + event.text("session") + run + " " + event.text("event") + " " +
                  details_of(event)));
}

void print_status(const Fields& status) {
  if (!status.flag("running"))
    return print_line("The daemon is not running. The first command that needs it starts it.");
  print_line("sbxd " + status.text("version") + ", process " + std::to_string(status.integer("pid")) +
             ", up " + std::to_string(status.integer("uptime")) + " s, sockets in " +
             status.text("runtimeDirectory"));
  print_sessions(status.objects("sessions"));
  print_runs(status.objects("sessions"));
}

/// Hands each notification to `each` until the daemon has gone.
void until_disconnected(Client& client, const std::function<void(const Message&)>& each) {
  try {
    for (;;) each(client.receive());
  } catch (const RpcError& error) {
    if (error.fault() != Fault::disconnected) throw;
  }
}

}  // namespace

int follow_events(const Arguments& arguments) {
  Client client = connect();
  json::object params;
  if (const auto session = arguments.get("--session")) params["session"] = encode_bytes(*session);
  client.call("events.subscribe", std::move(params));
  until_disconnected(client, [&](const Message& message) { present(arguments, message.body, print_event); });
  tell("the daemon has ended");
  return 0;
}

int show_status(const Arguments& arguments) {
  auto client = Client::connect_if_running(Socket::broker, current_environment());
  present(arguments, client ? client->call("daemon.status") : json::object{{"running", false}}, print_status);
  return client ? 0 : exit_no;
}

int shut_down(const Arguments& arguments) {
  auto client = Client::connect_if_running(Socket::admin, current_environment());
  if (client) {
    client->call("daemon.shutdown", {{"force", arguments.has("--force")}});
    until_disconnected(*client, [](const Message&) {});
  }
  present(arguments, {{"stopped", client.has_value()}}, [&](const Fields&) {
    print_line(client ? "The daemon has stopped." : "The daemon was not running.");
  });
  return 0;
}

}  // namespace sbx::ctl
