#include "client/mcp/mcp_tools.hpp"

#include <algorithm>
#include <array>
#include <boost/json/value.hpp>

#include "policy/lists.hpp"
#include "policy/text.hpp"

namespace sbx::mcp {
namespace {

/// What the tools depend on.
struct Terms {
  bool has_shell = false;
  bool may_leave = false;
  bool asks = false;
  bool keeps_changes = false;
  bool has_services = false;
  std::map<std::string, Parameters> declared{};
  std::string sandbox{};
  std::string directory{};
};

bool is_possible(const std::string& leaving, bool asks) {
  return leaving == "allow" || (leaving == "ask" && asks);
}

Parameters values_of(const Fields& command) {
  Parameters values;
  for (const std::string& name : command.texts("values"))
    values.push_back({name, name == "files" ? Type::texts : Type::text, "", true});
  return values;
}

Terms read_terms(const Fields& policy) {
  const Fields commands = policy.object("commands");
  Terms terms;
  terms.asks = policy.object("approvals").text("mode") == "interactive";
  terms.has_shell = commands.text("mode") != "off";
  terms.may_leave = terms.has_shell && is_possible(commands.text("unsandboxed"), terms.asks);
  terms.keeps_changes = policy.object("undo").flag("enabled");
  terms.has_services = policy.has("backend") && policy.object("backend").text("name") == "seatbelt";
  for (const Fields& command : commands.objects("declared")) {
    // One that must be asked about can never start where nobody is asked.
    if (terms.asks || command.text("unsandboxed") != "ask")
      terms.declared[command.text("name")] = values_of(command);
  }
  return terms;
}

/// The daemon's description speaks of sbxctl's options, and a model here has none of them.
std::string sandbox_text(const Terms& terms, const std::string& description) {
  std::vector<std::string> equivalents;
  if (terms.asks) equivalents.emplace_back("the tool request_access for `sbxctl request`");
  if (!terms.declared.empty()) equivalents.emplace_back("the tool run_declared for --declared and --value");
  if (terms.may_leave) equivalents.emplace_back("the fields of those names for --unsandboxed and --reason");
  return description + (equivalents.empty() ? "" : "\nHere, use " + join(equivalents, ", and ") + ".");
}

Parameter time_limit() {
  return {"timeout", Type::seconds,
          "Seconds after which it and all that it started are ended; default: none"};
}

Parameter run_id() { return {"run", Type::text, "The id from an earlier result, as in r41", true}; }

Parameters shell_parameters(const Terms& terms) {
  Parameters parameters{
      {"command", Type::text, "The text for bash -c; give this or argv"},
      {"argv", Type::texts, "A program and its arguments, which no shell reads"},
      {"directory", Type::text, "Where the command starts; default: " + printable(terms.directory)}};
  if (!terms.may_leave) return parameters;
  parameters.push_back({"unsandboxed", Type::flag, "Run the command outside the sandbox; needs a reason"});
  parameters.push_back({"reason", Type::text, "Only with unsandboxed: why it cannot work inside"});
  return parameters;
}

Parameters declared_parameters(const Terms& terms, bool required) {
  Parameter name{"declared", Type::text, "The name of a declared command", required};
  std::vector<std::string> usages;
  for (const auto& [known, values] : terms.declared) {
    name.choices.push_back(known);
    if (!values.empty()) usages.push_back(known + " takes " + usage_of(values));
  }
  if (usages.empty()) return {name};
  return {name, {"values", Type::object, "The declared command's values: " + join(usages, "; ")}};
}

Tool shell_tool(const Terms& terms) {
  Parameters parameters = shell_parameters(terms);
  parameters.push_back(time_limit());
  return {
      "run", run_command,
      "Run a shell command and wait for it. Each call has a new shell with empty input. Long output is cut "
      "to its head and tail, and saved whole. For a server or a watcher, use start_job.\n" +
          terms.sandbox,
      parameters};
}

Tool declared_tool(const Terms& terms) {
  Parameters parameters = declared_parameters(terms, true);
  parameters.push_back(time_limit());
  return {"run_declared", run_command,
          "Run a command that the policy declares, and wait for it. Paths start at " +
              printable(terms.directory) + ".\n" + terms.sandbox,
          parameters};
}

Tool starting_tool(const Terms& terms) {
  const bool has_both = terms.has_shell && !terms.declared.empty();
  Parameters parameters;
  if (terms.has_shell) append(parameters, shell_parameters(terms));
  if (!terms.declared.empty()) append(parameters, declared_parameters(terms, !has_both));
  parameters.push_back(time_limit());
  return {"start_job", start_job,
          std::string("Start a command in the background, in the same sandbox as ") +
              (terms.has_shell ? "run" : "run_declared") +
              ", and return its id for read_job, wait_job and stop_job. It ends with this server." +
              (has_both ? " Give either command or declared." : ""),
          parameters};
}

std::vector<Tool> job_tools() {
  return {
      {"read_job",
       read_job,
       "Read a job's state, refusals and output, up to 40,000 bytes a call.",
       {run_id(), {"offset", Type::count, "Read from this byte on, as `next` gave it; default: the latest"}},
       true},
      {"wait_job",
       wait_job,
       "Wait until a job ends or prints a text, then read it. If the time is up first, the job goes on.",
       {run_id(),
        {"until", Type::text, "Wait only until a line of output holds this exact text"},
        {"offset", Type::count, "Look for that text, and read, from this byte on"},
        {"timeout", Type::seconds, "The most seconds to wait; default: 30"}},
       true},
      {"stop_job",
       stop_job,
       "End a job and all that it started, and return once that has gone.",
       {run_id()}}};
}

Parameters access_parameters(const Terms& terms) {
  Parameter operation{"operation", Type::text, "The kind of access", true};
  operation.choices = {"read", "write", "delete", "host", "socket"};
  if (terms.has_shell) operation.choices.emplace_back("command");
  if (terms.has_services) operation.choices.emplace_back("service");
  return {operation,
          {"target", Type::text, "A path, a host with an optional :port, or what else the operation names",
           true}};
}

Tool asking_tool(const Terms& terms) {
  Parameters parameters = access_parameters(terms);
  parameters.push_back({"reason", Type::text, "Why it is needed, for the user to read", true});
  return {
      "request_access", request_access,
      "Ask the user for an access that the sandbox refuses, and wait for the answer. Ask for the least that "
      "will do.",
      parameters};
}

Tool changes_tool() {
  return {"list_changes",
          list_changes,
          "List the files that a run or job created, changed or removed, temporary files and caches aside.",
          {run_id(), {"path", Type::text, "Only this path and what is below it"}},
          true};
}

}  // namespace

McpTools make_offer(const Fields& policy, const std::string& description, const std::string& directory) {
  Terms terms = read_terms(policy);
  terms.sandbox = sandbox_text(terms, description);
  terms.directory = directory;
  std::vector<Tool> tools;
  if (terms.has_shell) tools.push_back(shell_tool(terms));
  if (!terms.declared.empty()) tools.push_back(declared_tool(terms));
  if (!tools.empty()) tools.push_back(starting_tool(terms));
  append(tools, job_tools());
  tools.push_back({"check_access", check_access,
                   "Say whether the sandbox allows an access, and by which rule. It asks nobody.",
                   access_parameters(terms), true});
  if (terms.asks) tools.push_back(asking_tool(terms));
  if (terms.keeps_changes) tools.push_back(changes_tool());
  return {std::move(tools), std::move(terms.declared)};
}

bool is_tool(std::string_view name) {
  constexpr auto all =
      std::to_array<std::string_view>({"run", "run_declared", "start_job", "read_job", "wait_job", "stop_job",
                                       "check_access", "request_access", "list_changes"});
  return std::ranges::find(all, name) != all.end();
}

const Tool* McpTools::find(std::string_view name) const {
  const auto found = std::ranges::find(tools, name, &Tool::name);
  return found == tools.end() ? nullptr : &*found;
}

std::string McpTools::names() const {
  std::vector<std::string> list(tools.size());
  std::ranges::transform(tools, list.begin(), &Tool::name);
  return join(list, ", ");
}

json::object McpTools::listing() const {
  json::object result;
  json::array& list = result["tools"].emplace_array();
  for (const Tool& tool : tools) {
    json::object entry{
        {"name", tool.name}, {"description", tool.description}, {"inputSchema", schema_of(tool.parameters)}};
    entry["annotations"].emplace_object()["readOnlyHint"] = tool.only_reads;
    list.push_back(std::move(entry));
  }
  return result;
}

}  // namespace sbx::mcp
