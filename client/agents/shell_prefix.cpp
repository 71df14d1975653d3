#include "client/agents/shell_prefix.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <stdexcept>

#include "client/agents/claude_command.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/put_file.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {

namespace {

/// Commands can write both folders, so no link is followed and no pipe waited for.
void pass_directory_on(const Arguments& run, const std::string& name, const std::string& file, bool lasts) {
  const json::object session = connect().call("session.open", to_json(session_request(run)));
  const Fd folder = try_enter_without_links(Fields(session).text("temporaryDirectory"));
  const Fd left(::openat(folder.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  ::unlinkat(folder.get(), name.c_str(), 0);
  if (!lasts || !left || !S_ISREG(status_of(left.get()).st_mode)) return;
  if (const std::string directory = read_all(left.get(), PATH_MAX); directory.starts_with('/'))
    put_file_in(open_file(parent_path(file), O_RDONLY | O_DIRECTORY).get(), std::string(base_name(file)),
                directory, {}, "cannot write " + file);
}

}  // namespace

void remember_runner(const Conversation& conversation, const std::vector<std::string>& options) {
  conversation.set("runner", join(options, std::string(1, '\0')));
}

void leave_turn(const Conversation& conversation) {
  std::vector<std::string> options = split(conversation.get("runner").value_or(""), '\0');
  if (options.size() < 2 || options[options.size() - 2] != "--turn") return;
  options.resize(options.size() - 2);
  remember_runner(conversation, options);
}

bool has_runner(const Conversation& conversation) { return conversation.get("runner").has_value(); }

int run_prefixed(const Agent& agent, const std::string& script) {
  const Environment environment = current_environment();
  // Only hooks and servers are told the project, and only commands report their directory. It takes both
  // signs to run outside.
  if (environment.contains(agent.fields().text("project")) && script.find("pwd -P >") == std::string::npos) {
    ::execv("/bin/sh", StringArray(std::vector<std::string>{"sh", "-c", script}).get());
    throw SystemError(errno, "cannot start /bin/sh");
  }
  const auto options =
      Conversation(agent.name, variable(environment, "CLAUDE_CODE_SESSION_ID")).get("runner");
  if (!options)
    throw std::runtime_error(
        "Nothing was run, since sbx's hooks have not run in this conversation. The user can "
        "find out why with: sbxctl setup " +
        agent.name);
  Arguments run;
  const std::vector<std::string> words = split(*options, '\0');
  for (std::size_t at = 0; at + 1 < words.size(); at += 2) run.values[words[at]] = words[at + 1];
  const auto command = command_in_script(script);
  run.values["-c"] = command ? command->text : script;
  if (!command) return run_command(run);
  const std::string name = ".sbx-directory-" + std::to_string(::getpid());
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  ::setenv("SBX_DIRECTORY_FILE", name.c_str(), 1);
  check(::dup2(open_file("/dev/null", O_RDONLY).get(), STDIN_FILENO), "dup2");
  const int status = run_command(run);
  try {
    pass_directory_on(run, name, command->directory_file, status == 0);
  } catch (const std::runtime_error&) {
    // The command has run, so its status stands.
    return status;
  }
  return status;
}

}  // namespace sbx::ctl
