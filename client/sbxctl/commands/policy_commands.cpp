#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "policy/text.hpp"
#include "protocol/messages/network_json.hpp"
#include "protocol/messages/rule_json.hpp"

namespace sbx::ctl {
namespace {

void print_summary(const Fields& policy) {
  const std::vector<std::string> files = policy.texts("files");
  print_table({{"workspace", policy.text("workspace")},
               {"profile", policy.text("profile")},
               {"policy files", files.empty() ? "none" : join(files, ", ")}});
  for (const std::string& warning : policy.texts("warnings"))
    print_line("warning: " + warning, Tone::notable);
  for (const std::string& setting : policy.texts("untrusted"))
    print_line("left out until sbxctl trust: " + setting);
}

void add_commands(std::vector<std::vector<std::string>>& rows, const Fields& commands) {
  rows.push_back({"commands.mode", commands.text("mode")});
  for (const Fields& rule : commands.objects("rules"))
    rows.push_back({"commands." + rule.text("effect"), rule.text("rule"),
                    rule.text("origin") + (rule.flag("narrowsOnly") ? ", only narrowing" : "")});
  for (const std::string& command : commands.texts("granted")) rows.push_back({"granted command", command});
  for (const Fields& command : commands.objects("declared")) {
    const std::string leaving = command.text("unsandboxed");
    rows.push_back({"commands.declared", command.text("name") + ": " + command.text("run"),
                    leaving == "never" ? "" : "unsandboxed: " + leaving});
  }
  rows.push_back({"commands.unsandboxed", commands.text("unsandboxed")});
  if (const auto guard = commands.texts("guard"); !guard.empty())
    rows.push_back({"commands.guard", shell_line(guard), commands.text("guardMode")});
}

void add_actions_and_undo(std::vector<std::vector<std::string>>& rows, const Fields& policy) {
  for (const Fields& action : policy.objects("actions"))
    rows.push_back({"actions", action.text("name") + ": " + shell_line(action.texts("run")),
                    action.flag("ask") ? "asks first" : ""});
  const Fields undo = policy.object("undo");
  rows.push_back({"undo", undo.flag("enabled")
                              ? std::to_string(undo.integer("maxMegabytes")) + " MB a run, for " +
                                    counted(static_cast<std::uint64_t>(undo.integer("maxDays")), "day")
                              : "off"});
  for (const std::string& path : undo.texts("exclude")) rows.push_back({"undo.exclude", path});
}

void print_backend(const Fields& backend) {
  const std::string name = backend.text("name");
  for (const std::string& rule : backend.texts("unenforceable"))
    print_line(join({"nothing runs, since", name, "cannot enforce", rule}, " "));
  for (const std::string& guard : backend.texts("weakerGuards"))
    print_line(join({"weaker under ", name, ": ", guard}, ""));
}

void print_policy(const Fields& policy) {
  print_summary(policy);
  if (policy.has("backend")) print_backend(policy.object("backend"));
  std::vector<std::vector<std::string>> rows{{}, {"KEY", "VALUE", "ORIGIN"}};
  for (const Fields& fields : policy.objects("rules")) {
    const FileRule rule = read_file_rule(fields);
    rows.push_back({rule.key(), rule.pattern, (rule.rank == Rank::locked ? "locked: " : "") + rule.origin});
  }
  const NetworkRules network = read_network_rules(policy.object("network"));
  rows.push_back({"network.mode", std::string(name_of(network.mode))});
  for (const HostRule& rule : network.hosts) rows.push_back({rule.key(), rule.pattern.text(), rule.origin});
  for (const auto& [name, address] : network.pinned)
    rows.push_back({"hosts", name + " is " + address.text()});
  for (const FileRule& rule : network.sockets.list()) {
    rows.push_back({rule.effect == Effect::allow ? "allowUnixSockets" : "denied socket",
                    socket_of_key(rule.pattern), rule.origin});
  }
  for (const FileRule& rule : network.services.list())
    rows.push_back({rule.effect == Effect::allow ? "allowMachLookup" : "denied service",
                    rule.pattern.substr(1), rule.origin});
  add_commands(rows, policy.object("commands"));
  add_actions_and_undo(rows, policy);
  for (const std::string key : {"memoryMegabytes", "processes"}) {
    if (policy.object("limits").has(key))
      rows.push_back({"limits." + key, std::to_string(policy.object("limits").integer(key))});
  }
  rows.push_back({"observe", policy.text("observe")});
  for (const std::string key : {"allow", "deny", "set", "default"}) {
    for (const std::string& value : policy.object("env").texts(key)) rows.push_back({"env." + key, value});
  }
  const Fields approvals = policy.object("approvals");
  rows.push_back({"approvals.mode", approvals.text("mode")});
  rows.push_back({"approvals.timeout", std::to_string(approvals.integer("timeout"))});
  if (approvals.flag("dialog")) rows.push_back({"approvals.dialog", "true"});
  if (const auto reviewer = approvals.texts("reviewer"); !reviewer.empty())
    rows.push_back({"approvals.reviewer", shell_line(reviewer)});
  for (const Fields& rule : policy.objects("ignoreViolations")) {
    rows.push_back({"ignoreViolations", rule.text("command") + ": " + rule.text("target"),
                    rule.flag("unlessFailed") ? "unless the run fails" : ""});
  }
  print_table(rows);
}

void print_command_decision(const Fields& decision) {
  const auto word = [](const Fields& fields) {
    const std::string clearance = fields.text("decision");
    if (clearance == "ask") return "asked";
    return clearance == "allow" ? "allowed" : "refused";
  };
  print_line(std::string(word(decision)) + ", in the mode " + decision.text("mode") + ": " +
                 printable(decision.text("part"), 200),
             tone_of(word(decision)));
  print_line("  rule: " + decision.text("rule"));
  std::vector<std::vector<std::string>> rows;
  for (const Fields& part : decision.objects("parts"))
    rows.push_back({"", word(part), printable(part.text("part"), 60), part.text("rule")});
  if (rows.size() > 1) print_table(rows, {.state = 1});
  for (const std::string& name : decision.texts("declared"))
    print_line("  may do: sbxctl run --declared " + name);
}

void print_decision(const Fields& decision) {
  if (decision.has("parts")) return print_command_decision(decision);
  print_line((decision.flag("allowed") ? "allowed: " : "refused: ") + decision.text("operation") + " " +
                 decision.text("target"),
             decision.flag("allowed") ? Tone::good : Tone::bad);
  print_line("  rule: " + decision.text("rule"));
  for (const std::string& rule : decision.texts("beaten")) print_line("  over: " + rule);
}

}  // namespace

int check_access(const Arguments& arguments) {
  const json::object decision = connect().call("policy.check", access_params(arguments));
  present(arguments, decision, print_decision);
  return Fields(decision).flag("allowed") ? 0 : exit_no;
}

int show_policy(const Arguments& arguments) {
  present(arguments, connect().call("policy.show", to_json(session_request(arguments))), print_policy);
  return 0;
}

int validate_policy(const Arguments& arguments) {
  try {
    json::object summary = connect().call("policy.validate", to_json(session_request(arguments)));
    summary["valid"] = true;
    present(arguments, summary, [](const Fields& policy) {
      print_summary(policy);
      print_line("The policy is valid.");
    });
    return 0;
  } catch (const RpcError& error) {
    if (error.fault() != Fault::invalid_policy) throw;
    present(arguments, {{"valid", false}, {"problem", error.what()}},
            [&](const Fields&) { tell(error.what()); });
    return exit_no;
  }
}

}  // namespace sbx::ctl
