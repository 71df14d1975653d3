#include <unistd.h>

#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"

namespace sbx::ctl {
namespace {

void print_widening(const Fields& project) {
  const std::vector<std::string> settings = project.texts("widens");
  print_line(project.text("file") + (settings.empty() ? " widens nothing." : " would widen the sandbox:"));
  for (const std::string& setting : settings) print_line("  " + setting);
}

bool user_agrees() {
  if (::isatty(STDIN_FILENO) != 1) {
    tell("Nothing was trusted, because there is no terminal to ask on. To accept, run: sbxctl trust --yes");
    return false;
  }
  return confirms("Trust this content? Any edit ends the trust.");
}

}  // namespace

int trust_project(const Arguments& arguments) {
  Client client = connect(Socket::admin);
  json::object params = to_json(session_request(arguments));
  json::object shown = client.call("project.show", params);
  const Fields project(shown);
  if (!project.flag("exists")) throw UsageError("there is no " + project.text("file") + " to trust");
  if (!arguments.has("--json")) print_widening(project);
  params["content"] = shown.at("content");
  shown.erase("content");
  if (project.flag("trusted") || arguments.has("--yes") || (!arguments.has("--json") && user_agrees())) {
    for (const auto& field : client.call("project.trust", std::move(params)))
      shown[field.key()] = field.value();
  }
  present(arguments, shown,
          [](const Fields& outcome) { print_line(outcome.flag("trusted") ? "Trusted." : "Not trusted."); });
  return project.flag("trusted") ? 0 : exit_no;
}

}  // namespace sbx::ctl
