#include <poll.h>
#include <array>
#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "client/sbxctl/commands/run_options.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::ctl {
namespace {

void print_actions(const Fields& listing) {
  if (listing.objects("actions").empty()) print_line("The session's policy declares no action.");
  for (const Fields& action : listing.objects("actions")) {
    print_line(action.text("usage") + (action.flag("ask") ? "  (asks the user)" : ""));
    if (!action.text("description").empty()) print_line("    " + action.text("description"));
  }
}

/// Returns whether more may follow.
bool send_input(Client& client) {
  std::array<char, 65536> chunk;
  const auto size = static_cast<std::size_t>(
      check(uninterrupted([&] { return ::read(STDIN_FILENO, chunk.data(), chunk.size()); }),
            "cannot read the input"));
  client.send("action.input",
              {{"data", encode_bytes(std::string_view(chunk.data(), size))}, {"end", size == 0}});
  return size != 0;
}

json::object await_end(Client& client, bool has_input) {
  for (bool may_send = has_input;;) {
    while (auto message = client.buffered()) {
      if (message->method == "action.finished") return std::move(message->body);
      may_send = has_input;
    }
    std::array<pollfd, 2> sources{{{client.fd(), POLLIN, 0}, {may_send ? STDIN_FILENO : -1, POLLIN, 0}}};
    await_events(sources, -1);
    if (sources[0].revents != 0) {
      client.fill();
    } else if (sources[1].revents != 0) {
      has_input = send_input(client);
      may_send = false;
    }
  }
}

}  // namespace

int call_action(const Arguments& arguments) {
  const TemplateValues values = values_of(arguments);
  if (!arguments.has("name") && !values.empty()) throw UsageError("--value needs the name of an action");
  Client client = Client::connect_to_actions();
  if (!arguments.has("name")) {
    present(arguments, client.call("action.list"), print_actions);
    return 0;
  }
  const json::object started = client.call(
      "action.call", {{"name", encode_bytes(arguments.values.at("name"))}, {"values", to_json(values)}});
  const json::object ended = await_end(client, Fields(started).flag("input"));
  present(arguments, ended, [](const Fields& end) {
    print(end.bytes("stdout"));
    write_all(STDERR_FILENO, end.bytes("stderr"));
    if (end.flag("truncated")) tell("The action's output was cut at 1 MiB.");
    if (!end.text("notice").empty()) tell(end.text("notice"));
  });
  return Fields(ended).small_integer("exitCode");
}

int serve_git_login(const Arguments& arguments) {
  json::object wanted;
  for (const std::string& line : split(read_all(STDIN_FILENO, 65536), '\n')) {
    const std::string key = line.substr(0, line.find('='));
    if (key == "protocol" || key == "host" || key == "username" || key == "path")
      wanted[key] = encode_bytes(line.substr(std::min(key.size() + 1, line.size())));
  }
  // What git would store or erase is only a placeholder.
  if (arguments.values.at("request") != "get") return 0;
  print(Fields(Client::connect_to_actions().call("credential.get", std::move(wanted))).bytes("answer"));
  return 0;
}

}  // namespace sbx::ctl
