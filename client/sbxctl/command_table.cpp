#include <array>

#include "client/sbxctl/cli/command_line.hpp"
#include "client/sbxctl/cli/help.hpp"
#include "client/sbxctl/command_table.hpp"
#include "client/sbxctl/commands/commands.hpp"

namespace sbx::ctl {
namespace {

using Options = std::vector<Option>;
using Commands = std::vector<CommandSpec>;

Options operator+(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

constexpr Option as_json{"--json", "", "Print JSON"};
constexpr Option only_session{"--session", "NAME", "Only this session's"};
constexpr Option parent{"--parent", "NAME",
                        "Open it as a child of that session, whose policy --policy may only narrow"};
constexpr Option since{"--since", "TIME", "From then on: an age such as 2h, or 2026-01-31T09:30"};
constexpr Option ending{"--force", "", "Also when commands are running, which ends them"};

Options opening() {
  return {{"--session", "NAME", "The session (default: the one for this workspace and these options)"},
          {"--workspace", "DIR", "The folder to work in (default: the git work tree, else this one)"},
          {"--profile", "PROFILE", "The profile (default: workspace)"},
          {"--policy", "FILE", "A policy to lay over the profile and your own"},
          {"--backend", "BACKEND", "warden, bubblewrap or seatbelt (default: the best that works here)"}};
}

Options any_session() { return opening() + Options{as_json}; }

Options access() {
  return {{"operation", "ACCESS", "read, write, delete, host, socket, command, service or credential", true},
          {"target", "TARGET",
           "A path; a host such as example.com:443 or @npm; a shell command; a Mach service; or a login's "
           "host, perhaps with a method and a path",
           true}};
}

Commands running() {
  const Options starting =
      opening() +
      Options{parent,
              {"--ask", "", "Ask on this terminal"},
              {"--timeout", "SECONDS", "End the command and all that it started after so long"},
              {"--result", "FILE", "Write the result there, as JSON"},
              {"--background", "", "Print the run's id and return; see ps, logs, wait, kill and attach"}};
  return {
      {"run", "Run a command in the sandbox", run_command,
       starting +
           Options{{"--tty", "", "Give it a terminal of its own"},
                   {"--unsandboxed", "", "Run it outside the sandbox, where the policy allows that"},
                   {"--reason", "TEXT", "Why it must leave the sandbox"},
                   {"--for-model", "", "Print only the head and the tail, as plain text, and save the whole"},
                   {"--max-lines", "N", "The same, within so many lines (default: 1000)"},
                   {"--max-line-length", "N", "The same, with so many characters a line (default: 2000)"},
                   {"--max-bytes", "N", "The same, within so many bytes (default: 40000)"},
                   {"--turn", "ID", "Undo it together with the other runs of this turn of an agent's"},
                   {"--declared", "NAME", "Run a command that the policy declares"},
                   {"--value", "KEY=VALUE", "Fill one of its placeholders; repeat files=PATH for several",
                    false, true},
                   {"-c", "STRING", "Run the string with bash"}},
       "sbxctl run -- make test\n"
       "sbxctl run --ask -c 'npm install && npm test'\n"
       "sbxctl run --session app --timeout 600 --result result.json make\n"
       "sbxctl run --declared test --value files=a.test.ts",
       "(-c STRING | --declared NAME | [--] PROGRAM [ARG...])"},
      {"shell", "Run your shell in the sandbox, on a terminal of its own", run_shell, starting,
       "sbxctl shell\n"
       "sbxctl shell --profile strict"},
      {"agent",
       "Run a coding agent in the sandbox, with your settings and login",
       run_agent,
       {{"--workspace", "DIR", "The folder to work in (default: the git work tree, else this one)"},
        {"--profile", "PROFILE", "One of your own that extends the agent's"},
        {"--policy", "FILE", "A policy to lay over the profile and your own"},
        {"--backend", "BACKEND", "warden, bubblewrap or seatbelt (default: the best that works here)"}},
       "sbxctl agent claude\n"
       "sbxctl agent --policy team.json codex resume --last",
       "(claude | codex | copilot | gemini | opencode | pi) [ARG...]"},
      {"action",
       "Inside the sandbox: call a host action, or list them",
       call_action,
       {{"name", "NAME", "The action"}, {"--value", "KEY=VALUE", "One of its values", false, true}, as_json},
       "sbxctl action\n"
       "sbxctl action notify --value text='The build is green'"},
      {"credential",
       "For git inside the sandbox: get a placeholder for your login",
       serve_git_login,
       {{"request", "REQUEST", "get, store or erase", true}},
       "sbxctl credential get < request"},
      {"describe", "Print a few sentences that tell a model about its sandbox", describe, any_session(),
       "sbxctl describe --session app"},
      {"mcp", "Serve the sandbox's tools to an MCP host, on standard input and output", serve_mcp,
       opening() + Options{parent},
       "sbxctl mcp\n"
       "sbxctl mcp --workspace ~/app --profile strict"},
  };
}

Commands jobs() {
  const Options job{{"run", "RUN", "The run, as in r41", true},
                    {"--session", "NAME", "The session that it must be of"}};
  constexpr Option current{"--current-policy", "",
                           "Refuse a job that may hold more than its session's policy now gives"};
  return {
      {"ps",
       "List what is running",
       list_jobs,
       {only_session, {"--all", "", "Also the latest that have ended"}, as_json},
       "sbxctl ps --all --session app"},
      {"logs", "Print a job's output", show_logs,
       job + Options{{"--follow", "", "Go on until it ends"},
                     {"--offset", "BYTES", "From that byte on"},
                     current,
                     as_json},
       "sbxctl logs r41 --follow"},
      {"wait", "Wait for a job, and exit with its status", wait_for_job,
       job + Options{{"--until", "PATTERN",
                      "Only until a line of its output matches this extended regular expression"},
                     {"--offset", "BYTES", "Look for that from this byte on"},
                     {"--timeout", "SECONDS", "Give up after so long, with 124; the job goes on"},
                     current,
                     as_json},
       "sbxctl wait r41\n"
       "sbxctl wait r41 --until 'listening on' --timeout 30"},
      {"kill", "End a run and all that it started", kill_job,
       job + Options{{"--signal", "SIGNAL",
                      "Only send this signal, to a job's first process group or to what it left"},
                     as_json},
       "sbxctl kill r41\n"
       "sbxctl kill r41 --signal HUP"},
      {"attach", "Join a job's terminal", attach,
       job + Options{{"--detach-key", "KEY", "The key that leaves it running (default: ctrl-])"}, current},
       "sbxctl attach r41 --detach-key ctrl-q"},
  };
}

Commands approving() {
  const Options granting =
      access() +
      Options{{"--always", "",
               "Keep it until you revoke it, for every session in this project and its work trees. Without "
               "this it lasts until the session closes, and an allow also ends when the daemon stops. A "
               "session without a name loses its allows after an hour without a command"},
              {"--everywhere", "", "Keep it until you revoke it, in every project"},
              {"--for", "DURATION", "End it sooner, after 90s, 15m, 2h, 7d or the like"}} +
      any_session();
  return {
      {"top",
       "Watch every session, answer questions and undo runs on one screen",
       show_top,
       {},
       "sbxctl top"},
      {"approve",
       "Answer the sandbox's questions on this terminal",
       approve,
       {only_session,
        {"--desktop", "", "Ask in the desktop's dialog"},
        {"--popup", "", "Ask in a popup of tmux, or else in the desktop's dialog"},
        {"--question", "ID", "Ask only this one, and then exit"},
        {"--json", "", "Questions and answers as JSON lines"}},
       "sbxctl approve\n"
       "sbxctl approve --desktop"},
      {"allow", "Allow a path, host or command", allow, granting,
       "sbxctl allow host @npm --always\n"
       "sbxctl allow write ~/.notes --session app --for 15m\n"
       "sbxctl allow credential 'READ github.com' --always"},
      {"deny", "Forbid a path, host or command", deny, granting,
       "sbxctl deny read '**/.env' --always\n"
       "sbxctl deny command 'npm publish *' --session app"},
      {"grants",
       "List what you have allowed and forbidden",
       list_grants,
       {only_session, as_json},
       "sbxctl grants --session app"},
      {"revoke",
       "Take back an allow or a deny",
       revoke,
       {{"id", "ID", "The grant, as in g12", true}, only_session, as_json},
       "sbxctl revoke g12"},
      {"request", "Ask the user for a path, host or profile before it is needed", request_access,
       access() + Options{{"--reason", "TEXT", "Why it is needed", true}} + any_session(),
       "sbxctl request write ~/data --reason 'to keep the test data'\n"
       "sbxctl request profile workspace --reason 'the plan is agreed'"},
  };
}

Commands looking_back() {
  const Options restoring{{"--dry-run", "", "Only say what would be done"},
                          {"--force", "", "Also what has changed since"},
                          as_json};
  const Options span{
      {"operands", "RUN [PATH...]",
       "A run's id or last, unless --since names it; then perhaps only some paths", false, true},
      {"--session", "NAME", "The session"},
      {"--since", "RUN", "That run and all later ones of its session"}};
  return {
      {"status",
       "Show sessions, commands, questions and recent refusals",
       show_status,
       {as_json},
       "sbxctl status"},
      {"events",
       "Follow runs, refusals and questions as they happen",
       follow_events,
       {only_session, as_json},
       "sbxctl events --session app --json"},
      {"log",
       "Show past runs, refusals, questions and grants",
       show_log,
       {only_session,
        {"--run", "ID", "Only this run's"},
        {"--verdict", "VERDICT", "Only runs that were clean, denied or unknown"},
        {"--type", "TYPE", "Only run, refusal, question, grant, policy, traffic, guard, job or credential"},
        since,
        {"--until", "TIME", "Up to then"},
        {"--limit", "N", "Only the newest N (default: 50, all with --json or --since)"},
        {"--follow", "", "Go on printing new entries"},
        as_json},
       "sbxctl log --type refusal --since 2h\n"
       "sbxctl log --session app --follow"},
      {"review",
       "Apply the changes to protected files that sbx held back",
       review_held,
       {{"run", "RUN", "The run", true},
        {"--yes", "", "Apply them without asking"},
        {"--discard", "", "Drop them"},
        as_json},
       "sbxctl review r41"},
      {"changes", "List the files that a command changed", show_changes,
       span + Options{{"--diff", "", "Also show how files differ now"}, as_json},
       "sbxctl changes last --diff"},
      {"undo", "Put back the files that a command changed", undo, span + restoring,
       "sbxctl undo last\n"
       "sbxctl undo r41 --dry-run\n"
       "sbxctl undo r41 notes\n"
       "sbxctl undo --session app --since r41"},
      {"redo", "Take an undo back", redo, span + restoring, "sbxctl redo r41"},
  };
}

Commands sessions() {
  const Options named = Options{{"name", "NAME", "The same as --session"}} + any_session();
  return {
      {"session open", "Open a session", open_session, named + Options{parent},
       "sbxctl session open app --profile strict\n"
       "sbxctl session open review --parent app --policy narrower.json"},
      {"session profile", "Switch an open session to another profile", set_profile,
       Options{{"profile", "PROFILE", "The profile", true}} + any_session(),
       "sbxctl session profile read-only --session app"},
      {"session list", "List the open sessions", list_sessions, {as_json}, "sbxctl session list"},
      {"session show", "Show one session", show_session, named, "sbxctl session show app"},
      {"session close", "End a session's commands and remove its temporary directory", close_session, named,
       "sbxctl session close app"},
  };
}

Commands policies() {
  return {
      {"init",
       "Write a first policy that allows your package registries",
       init_policy,
       {{"--yes", "", "Allow their registries without asking"},
        {"--force", "", "Replace your policy, and keep a copy of it"},
        {"--print", "", "Print the policy and write nothing"},
        as_json},
       "sbxctl init\n"
       "sbxctl init --print"},
      {"check", "Say whether a path, host or command is allowed, and why", check_access,
       access() + any_session(),
       "sbxctl check read ~/.ssh/id_ed25519\n"
       "sbxctl check host example.com:443 --session app"},
      {"trust", "Accept the project's policy, after seeing what it allows", trust_project,
       Options{{"--yes", "", "Accept without asking"}} + any_session(), "sbxctl trust"},
      {"policy show", "Print every rule, with its origin", show_policy, any_session(),
       "sbxctl policy show --profile strict"},
      {"policy validate", "Check the policy files without running anything", validate_policy,
       Options{{"file", "FILE", "The same as --policy"}} + any_session(),
       "sbxctl policy validate policy.json"},
      {"policy import",
       "Convert another sandbox's settings, and say what differs",
       import_settings,
       {{"file", "FILE", "The settings", true}, as_json},
       "sbxctl policy import ~/.srt-settings.json > policy.json"},
      {"policy reload",
       "Apply the policy files to the open sessions",
       reload_policy,
       {only_session, as_json},
       "sbxctl policy reload"},
      {"policy suggest",
       "Print the rules that would have allowed past refusals",
       suggest_policy,
       {only_session, since, as_json},
       "sbxctl policy suggest --since 2h > rules.diff"},
  };
}

Commands agents() {
  return {
      {"setup",
       "Put an agent's commands in the sandbox, by changing its configuration",
       set_up_agent,
       {{"agent", "AGENT",
         "claude, codex, copilot, cursor, gemini, opencode or pi (default: each that is installed)"},
        {"--yes", "", "Make the change without asking"},
        {"--remove", "", "Take it back"},
        {"--print", "", "Print it as a diff and write nothing"},
        as_json},
       "sbxctl setup claude\n"
       "sbxctl setup codex --print\n"
       "sbxctl setup pi --remove --yes"},
      {"hook", "For an agent: deal with the event on standard input", serve_hook,
       Options{{"agent", "AGENT", "The agent that sends it", true}} + opening() +
           Options{
               {"--event", "NAME", "start, turn, before, after, failed or stop (default: before)"},
               {"--inside", "", "The agent runs in the sandbox"},
               {"--shell", "STRING", "Run what Claude Code hands to its shell prefix"},
               {"--timeout", "SECONDS", "Block the call if it is undecided after so long (default: 570)"}},
       "sbxctl hook claude --profile strict < call.json"},
  };
}

Commands upkeep() {
  return {
      {"doctor", "Check that sbx works on this machine, and say what to fix", doctor,
       any_session() +
           Options{{"--report", "", "Also try everyday commands, and write a file for a bug report"}},
       "sbxctl doctor\n"
       "sbxctl doctor --backend bubblewrap"},
      {"service install",
       "Have systemd or launchd keep the daemon ready",
       install_service,
       {{"--approver", "", "Also ask its questions in the desktop's dialog"}, ending, as_json},
       "sbxctl service install\n"
       "sbxctl service install --approver"},
      {"service uninstall",
       "Remove that service; your policy and ledger stay",
       uninstall_service,
       {ending, as_json},
       "sbxctl service uninstall"},
      {"service status",
       "Say whether that service is installed and active",
       show_service,
       {as_json},
       "sbxctl service status"},
      {"shutdown",
       "Stop the daemon",
       shut_down,
       {ending, {"--when-idle", "", "Wait until no command is running"}, as_json},
       "sbxctl shutdown --when-idle"},
  };
}

Commands helping() {
  return {
      {"help",
       "Show a command's options and examples",
       show_help,
       {{"command", "COMMAND", "A command, or session, policy, service or hook", false, true}},
       "sbxctl help run\n"
       "sbxctl help session open"},
      {"manual", "Print the manual page, in roff", print_manual, {}, "sbxctl manual | man -l -"},
      {"completion",
       "Print the script that completes sbxctl in a shell",
       print_completion,
       {{"shell", "SHELL", "bash, zsh or fish", true}},
       "eval \"$(sbxctl completion bash)\"   # in ~/.bashrc\n"
       "eval \"$(sbxctl completion zsh)\"    # in ~/.zshrc, after compinit\n"
       "sbxctl completion fish > ~/.config/fish/completions/sbxctl.fish"},
      {"complete",
       "For those scripts: list what the last word may become",
       complete,
       {},
       "sbxctl complete -- run --profile re",
       "-- WORD..."},
  };
}

}  // namespace

std::span<const Topic> sbxctl_commands() {
  // A search builds the topics one by one, and `run` is in the first.
  static constexpr std::array<Topic, 9> table{{{"Running", running},
                                               {"Jobs", jobs},
                                               {"Approving", approving},
                                               {"Watching and undoing", looking_back},
                                               {"Sessions", sessions},
                                               {"Policy", policies},
                                               {"Agents", agents},
                                               {"Maintenance", upkeep},
                                               {"Help", helping}}};
  return table;
}

}  // namespace sbx::ctl
