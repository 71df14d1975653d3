#include <algorithm>
#include <array>
#include <boost/json/value.hpp>

#include "client/agents/agent.hpp"
#include "client/agents/agent_setup.hpp"
#include "client/authoring/policy_patch.hpp"
#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "client/service/units.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "policy/diff/unified_diff.hpp"
#include "policy/logins/stored_secrets.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::ctl {
namespace {

SetupPlan plan_for(const Agent& agent, const Arguments& arguments) {
  const Environment environment = current_environment();
  const std::string sbxctl = child_path(lasting_path(program_directory()), "sbxctl");
  if (!is_utf8(sbxctl) || printable(sbxctl) != sbxctl)
    throw std::runtime_error("an agent's configuration cannot name " + shell_word(sbxctl) +
                             "; install sbx elsewhere");
  SetupPlan plan = plan_setup(agent, {agent.folder(environment), sbxctl, arguments.has("--remove")});
  if (const auto old = agent.outdated(environment); old && !arguments.has("--remove"))
    plan.obstacles.push_back(*old);
  return plan;
}

/// The lines around a change may hold a token. Only `--print` is exact, for `patch`.
std::string diff_of(const FileChange& change, const Arguments& arguments) {
  const auto shown = [&](const std::optional<std::string>& text) {
    return text && change.before && !arguments.has("--print")
               ? std::optional(with_secrets_masked(*text, std::string(base_name(change.path))))
               : text;
  };
  return unified_diff(printable(change.path), shown(change.before), shown(change.after));
}

/// sbx's own sources are too long to read before a question.
void show(const SetupPlan& plan, const Arguments& arguments) {
  for (const FileChange& change : plan.changes) {
    if (arguments.has("--print") || plan.own_folder.empty()) {
      const std::string diff = diff_of(change, arguments);
      ::isatty(STDOUT_FILENO) == 1 ? print_diff(diff) : print(diff);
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
  const Environment environment = current_environment();
  const std::string file = find_places(environment).user_policy();
  if (can_ask(arguments) && has_a_screen(environment)) {
    const auto before = read_configuration(file);
    const PolicyPatch patch = turn_on_dialogs(before, file);
    if (!patch.diff.empty()) print_diff(patch.diff);
    if (!patch.diff.empty() && confirms("Open a popup or a window when a command needs your answer?")) {
      if (!host_disk().exists(parent_path(file))) make_private_directory(parent_path(file));
      SetupPlan plan;
      plan.changes.push_back({file, before, patch.text});
      return carry_out(plan);
    }
  }
  print_line(
      "Unless your policy has approvals.dialog, a question is a no while nobody watches. To watch: sbxctl "
      "top");
}

json::object report_on(const SetupPlan& plan, const Arguments& arguments, bool written) {
  json::array changes;
  for (const FileChange& change : plan.changes)
    changes.push_back({{"file", encode_bytes(change.path)}, {"diff", diff_of(change, arguments)}});
  return {{"changes", std::move(changes)}, {"written", written}, {"obstacles", encode_bytes(plan.obstacles)}};
}

void print_outcome(const Agent& agent, const Arguments& arguments, const SetupPlan& plan, bool written) {
  if (written) print_line("Done. It takes effect when " + agent.name + " next starts.");
  if (!written && !plan.changes.empty()) return print_line("Nothing was changed.");
  if (!written)
    print_line(arguments.has("--remove") ? "There is nothing to take back." : "That is set up already.");
  if (!written || plan.advice.empty()) return;
  for (const std::string& line : split(plan.advice, '\n')) print_line(line);
}

struct SetupOutcome {
  int status = exit_error;
  bool is_in_place = false;
  json::object report{};
};

SetupOutcome set_up(const Agent& agent, const Arguments& arguments) {
  const SetupPlan plan = plan_for(agent, arguments);
  const bool only_prints = arguments.has("--print");
  if (!arguments.has("--json")) show(plan, arguments);
  const bool writes = !only_prints && !plan.changes.empty() && user_agrees(arguments);
  if (writes) carry_out(plan);
  if (!arguments.has("--json") && !only_prints) print_outcome(agent, arguments, plan, writes);
  for (const std::string& obstacle : plan.obstacles) tell("The set-up does not hold: " + obstacle);
  const bool is_in_place = writes || plan.changes.empty();
  return {only_prints || (is_in_place && plan.obstacles.empty()) ? 0 : exit_no, is_in_place,
          report_on(plan, arguments, writes)};
}

/// One agent's broken file does not keep the others from being offered.
SetupOutcome set_up_installed(const Arguments& arguments) {
  const Environment environment = current_environment();
  SetupOutcome all{0};
  json::object& reports = all.report["agents"].emplace_object();
  for (const Agent& agent : agents()) {
    if (!agent.installed(environment) && !host_disk().is_directory(agent.folder(environment))) continue;
    if (!arguments.has("--json") && !arguments.has("--print")) print_line(agent.title(), Tone::strong);
    SetupOutcome one;
    try {
      one = set_up(agent, arguments);
    } catch (const std::runtime_error& error) {
      tell(printable(error.what()));
      one.report["message"] = printable(error.what());
    }
    all.status = std::max(all.status, one.status);
    all.is_in_place = all.is_in_place || one.is_in_place;
    reports[agent.name] = std::move(one.report);
  }
  if (!reports.empty()) return all;
  tell("No agent that sbx knows is on PATH or has its folder here. To name one, see: sbxctl setup --help");
  all.status = exit_no;
  return all;
}

}  // namespace

int set_up_agent(const Arguments& arguments) {
  if (arguments.has("--print") && arguments.has("--yes")) throw UsageError("--print excludes --yes");
  const SetupOutcome outcome = arguments.has("agent")
                                   ? set_up(agent_named(arguments.values.at("agent")), arguments)
                                   : set_up_installed(arguments);
  if (arguments.has("--json")) print_json(outcome.report);
  if (outcome.is_in_place && !arguments.has("--json") && !arguments.has("--print") &&
      !arguments.has("--remove"))
    offer_approver(arguments);
  return outcome.status;
}

}  // namespace sbx::ctl
