#include <sys/time.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <chrono>
#include <csignal>

#include "client/agents/agent_setup.hpp"
#include "client/agents/claude_command.hpp"
#include "client/agents/claude_files.hpp"
#include "client/agents/claude_project.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "client/sbxctl/commands/run_options.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/git/repository.hpp"
#include "policy/path.hpp"

// Claude Code blocks a call only when its hook exits 2, which is what `main` makes of every exception.
namespace sbx::ctl {
namespace {

constexpr double seconds_for_the_daemon = 20;

void block_as_late(int /*signal*/) {
  constexpr std::string_view message =
      "[sbx] The call is blocked, since the daemon or the user did not answer in time; see: sbxctl status\n";
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, message.data(), message.size());
  ::_exit(exit_error);
}

void block_after(double seconds) {
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  static_cast<void>(std::signal(SIGALRM, block_as_late));
  ::pthread_sigmask(SIG_UNBLOCK, &alarm, nullptr);
  // Zero would stop the timer.
  const auto microseconds = static_cast<std::int64_t>(std::clamp(seconds, 0.001, 1e6) * 1e6);
  itimerval timer{};
  timer.it_value.tv_sec = microseconds / 1'000'000;
  timer.it_value.tv_usec = static_cast<suseconds_t>(microseconds % 1'000'000);
  check(::setitimer(ITIMER_REAL, &timer, nullptr), "cannot set the hook's time-out");
}

json::object read_event() {
  boost::system::error_code failure;
  json::parse_options options;
  options.max_depth = 256;
  json::value event = json::parse(read_all(STDIN_FILENO), failure, {}, options);
  if (failure || !event.is_object())
    throw UsageError(
        "standard input must be Claude Code's PreToolUse event: one JSON object, in valid Unicode");
  if (Fields(event.get_object()).text("hook_event_name") != "PreToolUse")
    throw UsageError("this hook is only for the event PreToolUse");
  return std::move(event.get_object());
}

/// The event's `cwd` follows the model's `cd`, so it must never choose the workspace.
SessionRequest session_of(const Arguments& arguments, const Fields& event) {
  for (const std::string option : {"--workspace", "--policy"}) {
    if (!arguments.get(option).value_or("/").starts_with('/'))
      throw UsageError(option + " must be an absolute path, since the model chooses the hook's directory");
  }
  SessionRequest session = session_request(arguments);
  if (session.options.policy_text)
    throw UsageError("--policy must be a file, since every command reads it again");
  const std::string project = variable(session.environment, "CLAUDE_PROJECT_DIR");
  if (!session.options.workspace) {
    if (!project.starts_with('/'))
      throw UsageError(
          "CLAUDE_PROJECT_DIR, which Claude Code sets, names no project; set it, or add --workspace");
    session.options.workspace =
        default_workspace(host_disk(), real_path(project), real_path(find_places(session.environment).home));
  }
  session.directory = tidy_path(event.absolute_path("cwd"));
  if (project.starts_with('/')) guard_project(session, real_path(project));
  return session;
}

std::vector<std::string> runner_for(const SessionRequest& session) {
  std::vector<std::string> words{child_path(program_directory(), "sbxctl"), "run"};
  for (const auto& [option, value] : {std::pair{"--workspace", session.options.workspace},
                                      {"--session", session.name},
                                      {"--profile", session.options.profile},
                                      {"--policy", session.options.policy_file},
                                      {"--backend", session.options.backend}}) {
    if (value) words.insert(words.end(), {option, *value});
  }
  return words;
}

/// With no `permissionDecision`, Claude Code goes on to its own rules and questions.
void rewrite(const Fields& input, const SessionRequest& session) {
  const auto [text, note] = confine_command(runner_for(session), input.text("command"));
  json::object updated = input.raw();
  updated["command"] = text;
  json::object output{{"hookEventName", "PreToolUse"}, {"updatedInput", std::move(updated)}};
  if (!note.empty()) output["additionalContext"] = note;
  print_json({{"hookSpecificOutput", std::move(output)}});
}

}  // namespace

int claude_hook(const Arguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  const double limit = timeout_of(arguments).value_or(claude_hook_seconds);
  block_after(std::min(limit, seconds_for_the_daemon));
  const json::object message = read_event();
  const Fields event(message);
  const std::string tool = event.text("tool_name");
  const Fields input = event.object("tool_input");
  const SessionRequest session = session_of(arguments, event);
  if (tool == "PowerShell") throw std::runtime_error("PowerShell would run outside the sandbox; use Bash");
  if (tool == "Bash" || (tool == "Monitor" && input.has("command"))) rewrite(input, session);
  check_file_tool(tool, input, session, [&] {
    block_after(limit - std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  });
  return 0;
}

}  // namespace sbx::ctl
