#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "platform/posix/process.hpp"
#include "policy/text.hpp"
#include "policy/violation/violation.hpp"
#include "protocol/messages/violation_json.hpp"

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
  if (event.has("outcome")) return event.text("outcome") + " " + std::to_string(event.integer("exitCode"));
  if (event.has("target") || event.has("approval")) {
    std::vector<std::string> words;
    for (const char* key :
         {"question", "id", "effect", "operation", "target", "answer", "change", "approval"}) {
      if (event.has(key)) words.push_back(event.bytes(key));
    }
    return join(words, " ");
  }
  return printable(event.optional_text("command").value_or(event.optional_text("workspace").value_or("")),
                   200);
}

void print_event(const Fields& event) {
  const std::string run = event.has("run") ? " " + event.text("run") : "";
  print_line(trim(event.text("time") + " " + event.text("session") + run + " " + event.text("event") + " " +
                  details_of(event)));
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
  client.call("events.subscribe", given_options(arguments, {"session"}));
  until_disconnected(client, [&](const Message& message) { present(arguments, message.body, print_event); });
  tell("the daemon has ended");
  return 0;
}

int shut_down(const Arguments& arguments) {
  if (arguments.has("--force") && arguments.has("--when-idle"))
    throw UsageError("give --force or --when-idle, not both");
  auto client = Client::connect_if_running(Socket::admin, current_environment());
  if (client) {
    client->call("daemon.shutdown",
                 {{"force", arguments.has("--force")}, {"whenIdle", arguments.has("--when-idle")}});
    until_disconnected(*client, [](const Message&) {});
  }
  present(arguments, {{"stopped", client.has_value()}}, [&](const Fields&) {
    print_line(client ? "The daemon has stopped." : "The daemon was not running.");
  });
  return 0;
}

}  // namespace sbx::ctl
