#include "client/sbxctl/command_line.hpp"
#include "client/sbxctl/commands.hpp"

namespace sbx::ctl {
namespace {

using Options = std::vector<Option>;

Options operator+(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<CommandSpec> make_table() {
  const Options as_json{{"--json", "", "Print JSON"}};
  const Options session{
      {"--session", "NAME", "The session (default: the one for this workspace and these options)"}};
  const Options opening{
      {"--workspace", "DIR", "The folder to work in (default: the git work tree, else this one)"},
      {"--profile", "NAME", "The profile (default: workspace)"},
      {"--policy", "FILE", "A policy to lay over the profile and your own"},
      {"--backend", "NAME", "The way of confining (default: the best that works here)"}};
  const Options any_session = session + opening + as_json;
  const Options named_session = Options{{"name", "NAME", "The same as --session"}} + any_session;
  return {
      {"run", "Run a command in the sandbox", run_command,
       session + opening +
           Options{{"--timeout", "SECONDS", "End the command and all that it started after so long"},
                   {"--result", "FILE", "Write the result there, as JSON"},
                   {"-c", "STRING", "Run the string with bash"}},
       true},
      {"check", "Say whether an access is allowed, and by which rule", check_access,
       Options{{"operation", "WORD", "read, write or delete", true}, {"target", "PATH", "The file", true}} +
           any_session},
      {"session open", "Open a session", open_session, named_session},
      {"session list", "List the open sessions", list_sessions, as_json},
      {"session show", "Show one session", show_session, named_session},
      {"session close", "End a session's commands and remove its temporary directory", close_session,
       named_session},
      {"policy show", "Print every rule, with its origin", show_policy, any_session},
      {"policy validate", "Check the policy files without running anything", validate_policy,
       Options{{"file", "FILE", "The same as --policy"}} + any_session},
      {"events", "Follow runs and refusals as they happen", follow_events,
       Options{{"--session", "NAME", "Only this session's"}} + as_json},
      {"status", "Show the daemon, its sessions and what they run", show_status, as_json},
      {"shutdown", "Stop the daemon", shut_down,
       Options{{"--force", "", "Also when commands are running, which ends them"}} + as_json},
  };
}

}  // namespace

const std::vector<CommandSpec>& command_table() {
  static const std::vector<CommandSpec> table = make_table();
  return table;
}

}  // namespace sbx::ctl
