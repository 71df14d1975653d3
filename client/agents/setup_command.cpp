#include <algorithm>
#include <array>
#include <boost/json/value.hpp>

#include "client/agents/agent_setup.hpp"
#include "client/sbxctl/approve/desktop_dialog.hpp"
#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "client/service/units.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::ctl {
namespace {

struct Agent {
  std::string_view name;
  std::string_view variable;  ///< It names the folder of the agent's configuration.
  std::string_view folder;    ///< In the home directory, where it is unset.
  SetupPlan (*plan)(const SetupRequest&);
};

constexpr std::array<Agent, 3> agents{{{"claude", "CLAUDE_CONFIG_DIR", ".claude", plan_claude},
                                       {"codex", "CODEX_HOME", ".codex", plan_codex},
                                       {"pi", "PI_CODING_AGENT_DIR", ".pi/agent", plan_pi}}};

std::string folder_of(const Agent& agent) {
  const Environment environment = current_environment();
  const std::string home = find_places(environment).home;
  std::string folder = variable(environment, agent.variable);
  if (folder.empty()) return child_path(home, agent.folder);
  // pi expands it, and the others do not.
  if (agent.name == "pi" && (folder == "~" || folder.starts_with("~/"))) folder.replace(0, 1, home);
  return tidy_path(absolute_path(current_directory(), folder));
}

SetupPlan plan_for(const Arguments& arguments) {
  const auto* const agent = std::ranges::find(agents, arguments.values.at("agent"), &Agent::name);
  if (agent == agents.end()) throw UsageError("the agent must be claude, codex or pi");
  if (arguments.has("--print") && arguments.has("--yes")) throw UsageError("--print excludes --yes");
  const std::string sbxctl = child_path(lasting_path(program_directory()), "sbxctl");
  if (!is_utf8(sbxctl) || printable(sbxctl) != sbxctl)
    throw std::runtime_error("an agent's configuration cannot name " + shell_word(sbxctl) +
                             "; install sbx elsewhere");
  SetupPlan plan = agent->plan({folder_of(*agent), sbxctl, arguments.has("--remove")});
  std::erase_if(plan.changes, [](const FileChange& change) { return change.before == change.after; });
  return plan;
}

/// Exact in a pipe, for `patch`.
void print_diff(const std::string& diff) {
  if (::isatty(STDOUT_FILENO) != 1) return print(diff);
  for (std::string line : split(diff.substr(0, diff.size() - 1), '\n')) {
    if (line.ends_with('\r')) line.pop_back();
    const Tone removal = line.starts_with('-') ? Tone::bad : Tone::plain;
    print_line(join(split(line, '\t'), "    "), line.starts_with('+') ? Tone::good : removal);
  }
}

/// sbx's own sources are too long to read before a question.
void show(const SetupPlan& plan, bool in_full) {
  for (const FileChange& change : plan.changes) {
    if (in_full || plan.own_folder.empty()) {
      print_diff(diff_of(change));
    } else {
      const std::string verb = change.before ? "replace " : "create  ";
      print_line((change.after ? verb : "remove  ") + change.path);
    }
  }
}

bool can_ask(const Arguments& arguments) {
  return !arguments.has("--json") && !arguments.has("--yes") && ::isatty(STDIN_FILENO) == 1;
}

bool user_agrees(const Arguments& arguments) {
  if (can_ask(arguments)) return confirms("Make this change?");
  if (!arguments.has("--yes")) tell("There is no terminal to ask on. To make the change, add --yes");
  return arguments.has("--yes");
}

bool has_desktop() {
  try {
    const DesktopDialog dialog;
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

bool has_approver() {
  try {
    auto client = Client::connect_if_running(Socket::broker, current_environment());
    return client && Fields(client->call("daemon.status")).integer("approvers") > 0;
  } catch (const std::runtime_error&) {
    // The agent is set up all the same, and its first command will say what is wrong with the daemon.
    return false;
  }
}

void offer_approver(const Arguments& arguments) {
  if (has_approver()) return;
  print_line("No approver is attached, so every question is a no.");
  if (!has_desktop())
    return print_line("To answer them, keep this running in another terminal: sbxctl approve");
  if (!can_ask(arguments) || !confirms("Install the service, which asks them in the desktop's dialog?"))
    return print_line("To answer them on the desktop, run: sbxctl service install --approver");
  Arguments service;
  service.values["--approver"] = "";
  install_service(service);
}

json::object report_on(const SetupPlan& plan, bool written) {
  json::array changes;
  for (const FileChange& change : plan.changes)
    changes.push_back({{"file", encode_bytes(change.path)}, {"diff", diff_of(change)}});
  return {{"changes", std::move(changes)}, {"written", written}, {"obstacles", encode_bytes(plan.obstacles)}};
}

void print_outcome(const Arguments& arguments, const SetupPlan& plan, bool written) {
  const bool removes = arguments.has("--remove");
  if (written) print_line("Done. It takes effect when " + arguments.values.at("agent") + " next starts.");
  if (!written && !plan.changes.empty()) return print_line("Nothing was changed.");
  if (!written) print_line(removes ? "There is nothing to take back." : "That is set up already.");
  if (written && !plan.advice.empty()) print_line(plan.advice);
  if (!removes) offer_approver(arguments);
}

}  // namespace

int set_up_agent(const Arguments& arguments) {
  const SetupPlan plan = plan_for(arguments);
  const bool only_prints = arguments.has("--print");
  if (!arguments.has("--json")) show(plan, only_prints);
  const bool writes = !only_prints && !plan.changes.empty() && user_agrees(arguments);
  if (writes) carry_out(plan);
  if (arguments.has("--json")) print_json(report_on(plan, writes));
  if (!arguments.has("--json") && !only_prints) print_outcome(arguments, plan, writes);
  for (const std::string& obstacle : plan.obstacles) tell("The set-up does not hold: " + obstacle);
  return only_prints || ((writes || plan.changes.empty()) && plan.obstacles.empty()) ? 0 : exit_no;
}

}  // namespace sbx::ctl
