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
      {"--backend", "NAME", "warden, bubblewrap or seatbelt (default: the best that works here)"}};
  const Options parent{
      {"--parent", "NAME", "Open it as a child of that session, whose policy --policy may only narrow"}};
  const Options only_session{{"--session", "NAME", "Only this session's"}};
  const Options access{
      {"operation", "WORD", "read, write, delete, host, socket, command or service", true},
      {"target", "TARGET", "A path, a host with an optional :port, a shell string or a Mach service", true}};
  const Options lasting{{"--for", "DURATION", "End it after so long, as in 90s, 15m or 2h"},
                        {"--always", "", "Keep it for this workspace and its repository's other work trees"}};
  const Options job = Options{{"run", "RUN", "The run, as in r41", true},
                              {"--session", "NAME", "The session that it must be of"}};
  const Options current{
      {"--current-policy", "", "Refuse a job that may hold more than its session's policy now gives"}};
  const Options starting{
      {"--ask", "", "Ask on this terminal"},
      {"--timeout", "SECONDS", "End the command and all that it started after so long"},
      {"--result", "FILE", "Write the result there, as JSON"},
      {"--background", "", "Print the run's id and return; see ps, logs, wait, kill and attach"}};
  const Options span{{"operands", "RUN [PATH...]",
                      "The run, unless --since names it, and then perhaps only some paths", false, true},
                     {"--session", "NAME", "The session"},
                     {"--since", "RUN", "That run and all later ones of its session"}};
  const Options ending{{"--force", "", "Also when commands are running, which ends them"}};
  const Options any_session = session + opening + as_json;
  const Options named_session = Options{{"name", "NAME", "The same as --session"}} + any_session;
  return {
      {"run", "Run a command in the sandbox", run_command,
       session + opening + parent + starting +
           Options{{"--tty", "", "Give it a terminal of its own"},
                   {"--unsandboxed", "", "Run it outside the sandbox, where the policy allows that"},
                   {"--reason", "TEXT", "Why it must leave the sandbox"},
                   {"--for-model", "", "Print only the head and the tail, as plain text, and save the whole"},
                   {"--max-lines", "N", "The same, within so many lines (default: 1000)"},
                   {"--max-line-length", "N", "The same, with so many characters a line (default: 2000)"},
                   {"--max-bytes", "N", "The same, within so many bytes (default: 40000)"},
                   {"--declared", "NAME", "Run a command that the policy declares"},
                   {"--value", "KEY=VALUE", "Fill one of its placeholders; repeat files=PATH for several",
                    false, true},
                   {"-c", "STRING", "Run the string with bash"}},
       true},
      {"shell", "Run your shell in the sandbox, on a terminal of its own", run_shell,
       session + opening + parent + starting},
      {"ps", "List what is running", list_jobs,
       only_session + Options{{"--all", "", "Also the latest that have ended"}} + as_json},
      {"logs", "Print a job's output", show_logs,
       job + Options{{"--follow", "", "Go on until it ends"}, {"--offset", "BYTES", "From that byte on"}} +
           current + as_json},
      {"wait", "Wait for a job, and exit with its status", wait_for_job,
       job +
           Options{{"--until", "PATTERN",
                    "Only until a line of its output matches this extended regular expression"},
                   {"--offset", "BYTES", "Look for that from this byte on"},
                   {"--timeout", "SECONDS", "Give up after so long, with 124; the job goes on"}} +
           current + as_json},
      {"kill", "End a run and all that it started", kill_job,
       job +
           Options{{"--signal", "NAME",
                    "Only send this signal, to a job's first process group or to what it left"}} +
           as_json},
      {"attach", "Join a job's terminal", attach,
       job + Options{{"--detach-key", "KEY", "The key that leaves it running (default: ctrl-])"}} + current},
      {"changes", "List what a run changed", show_changes,
       span + Options{{"--diff", "", "Also show how files differ now"}} + as_json},
      {"undo", "Put back what a run changed", undo,
       span +
           Options{{"--dry-run", "", "Only say what would be done"},
                   {"--force", "", "Also what has changed since"}} +
           as_json},
      {"action", "Inside the sandbox: have the host do a declared action, or list them", call_action,
       Options{{"name", "NAME", "The action"}, {"--value", "KEY=VALUE", "One of its values", false, true}} +
           as_json},
      {"approve", "Answer the questions of all sessions, one at a time", approve,
       only_session + Options{{"--desktop", "", "Ask in the desktop's dialog"},
                              {"--json", "", "Questions and answers as JSON lines"}}},
      {"allow", "Grant an access", allow, access + lasting + any_session},
      {"deny", "Take an access away", deny, access + lasting + any_session},
      {"grants", "List the grants", list_grants, only_session + as_json},
      {"revoke", "End a grant", revoke,
       Options{{"id", "ID", "The grant, as in g12", true}} + only_session + as_json},
      {"request", "Ask the user ahead for an access, or with `profile NAME` for another profile",
       request_access, access + Options{{"--reason", "TEXT", "Why it is needed", true}} + any_session},
      {"trust", "Show what the project's policy would widen, and accept that content", trust_project,
       Options{{"--yes", "", "Accept without asking"}} + any_session},
      {"check", "Say whether an access is allowed, and by which rule", check_access, access + any_session},
      {"describe", "Print a few sentences that tell a model about its sandbox", describe, any_session},
      {"log", "Show past runs, refusals, questions and grants", show_log,
       only_session +
           Options{{"--run", "ID", "Only this run's"},
                   {"--verdict", "WORD", "Only runs that were clean, denied or unknown"},
                   {"--type", "WORD", "Only run, refusal, question, grant, policy, traffic, guard or job"},
                   {"--since", "TIME", "From then on: an age such as 2h, or 2026-01-31T09:30"},
                   {"--until", "TIME", "Up to then"},
                   {"--limit", "N", "Only the newest N (default: 50, and all with --json)"},
                   {"--follow", "", "Go on printing new entries"}} +
           as_json},
      {"session open", "Open a session", open_session, named_session + parent},
      {"session profile", "Switch an open session to another profile", set_profile,
       Options{{"profile", "PROFILE", "The profile", true}} + any_session},
      {"session list", "List the open sessions", list_sessions, as_json},
      {"session show", "Show one session", show_session, named_session},
      {"session close", "End a session's commands and remove its temporary directory", close_session,
       named_session},
      {"policy show", "Print every rule, with its origin", show_policy, any_session},
      {"policy validate", "Check the policy files without running anything", validate_policy,
       Options{{"file", "FILE", "The same as --policy"}} + any_session},
      {"policy import", "Convert another sandbox's settings, and say what differs", import_settings,
       Options{{"file", "FILE", "The settings", true}} + as_json},
      {"policy reload", "Apply the policy files to the open sessions", reload_policy, only_session + as_json},
      {"policy suggest", "Print the rules that would have allowed past refusals, as a diff", suggest_policy,
       only_session + Options{{"--since", "TIME", "From then on: an age such as 2h, or 2026-01-31T09:30"}} +
           as_json},
      {"init", "Write a first policy for the package managers that are installed", init_policy,
       Options{{"--yes", "", "Allow their registries without asking"},
               {"--force", "", "Replace your policy, and keep a copy of it"},
               {"--print", "", "Print the policy and write nothing"}} +
           as_json},
      {"events", "Follow runs, refusals and questions as they happen", follow_events, only_session + as_json},
      {"status", "Show the daemon, its sessions and what they run", show_status, as_json},
      {"doctor", "Try each back end, check sbx's files, and give the remedy for what is wrong", doctor,
       any_session},
      {"service install", "Have systemd or launchd keep the daemon ready, from each login on",
       install_service,
       Options{{"--approver", "", "Also ask its questions in the desktop's dialog"}} + ending + as_json},
      {"service uninstall", "Remove that service; your policy and ledger stay", uninstall_service,
       ending + as_json},
      {"service status", "Say whether that service is installed and active", show_service, as_json},
      {"shutdown", "Stop the daemon", shut_down,
       ending + Options{{"--when-idle", "", "Wait until no command is running"}} + as_json},
  };
}

}  // namespace

const std::vector<CommandSpec>& command_table() {
  static const std::vector<CommandSpec> table = make_table();
  return table;
}

}  // namespace sbx::ctl
