#include <unistd.h>

#include <boost/json/serialize.hpp>
#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "client/agents/agent.hpp"
#include "client/agents/agent_folder.hpp"
#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/git/repository.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {

namespace {

void set_variable(const std::string& name, const std::string& value) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  check(::setenv(name.c_str(), value.c_str(), 1), "setenv");
}

/// The first process of the run, which becomes the agent. `originals` is the user's own folder.
[[noreturn]] void become_agent(const Agent& agent, const std::string& originals,
                               std::vector<std::string> words) {
  // Outside, this fails before anything is written.
  Client::connect_to_actions().call("agent.describe");
  const Environment environment = current_environment();
  const Fields inside = agent.fields().object("inside");
  const std::string data = variable(environment, "SBX_AGENT_DATA");
  if (!data.starts_with('/'))
    throw std::runtime_error("the policy withholds SBX_AGENT_DATA; take it out of env.deny");
  prepare_agent_folder(agent, originals, data, environment);
  for (const char* name : {"SBX_AGENT_STATE", "SBX_AGENT_FOLDER"}) set_variable(name, "");
  json::object replaced;
  const json::object none;
  for (const auto& member : inside.has("env") ? inside.object("env").raw() : none) {
    const std::string name(member.key());
    replaced[name] = variable(environment, name);
    set_variable(name,
                 filled(std::string(member.value().as_string()), {{"data", data}, {"folder", originals}}));
  }
  set_variable("SBX_AGENT_REPLACED", json::serialize(replaced));
  const std::vector<std::string> first = inside.texts("arguments");
  words.front() = agent.program();
  words.insert(words.begin() + 1, first.begin(), first.end());
  ::execvp(agent.program().c_str(), StringArray(words).get());
  throw SystemError(errno, "cannot start " + agent.program());
}

/// The daemon gives each project data of its own in a session whose name starts like this.
std::string session_name(const Agent& agent, const std::string& workspace) {
  constexpr std::size_t longest = 24;
  std::string project(base_name(workspace).substr(0, longest));
  std::erase_if(project, [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) == 0; });
  return "agent-" + agent.name + "-" + project + "-" + std::to_string(::getpid());
}

/// It ends what the agent has left running, and the grants of this conversation.
void close_agents_session(const std::string& name) {
  try {
    if (auto client = Client::connect_if_running(Socket::broker, current_environment()))
      client->call("session.close", {{"session", name}});
  } catch (const RpcError&) {
    // It was never opened, or the daemon has gone.
    return;
  }
}

}  // namespace

int run_agent(const Arguments& arguments) {
  if (arguments.program.empty()) throw UsageError("name an agent, as in: sbxctl agent claude");
  const Agent& agent = agent_named(arguments.program.front());
  if (!agent.fields().has("inside"))
    throw UsageError(agent.title() + " cannot run inside; use: sbxctl setup " + agent.name);
  const Environment environment = current_environment();
  // The run starts this same command, which is what questions and the ledger then show.
  if (const std::string originals = variable(environment, "SBX_AGENT_FOLDER"); !originals.empty())
    become_agent(agent, originals, arguments.program);
  if (!agent.installed(environment))
    throw std::runtime_error(agent.program() + " is not on PATH; install it");
  if (const auto old = agent.outdated(environment)) tell(*old);
  const SessionRequest session = session_request(arguments);
  const std::string workspace = session.options.workspace
                                    ? real_path(*session.options.workspace)
                                    : default_workspace(host_disk(), real_path(session.directory),
                                                        real_path(find_places(environment).home));
  set_variable("SBX_AGENT_STATE", state_to_carry(agent, environment, workspace));
  set_variable("SBX_AGENT_FOLDER", agent.folder(environment));
  Arguments run = arguments;
  run.program = {child_path(program_directory(), "sbxctl"), "agent"};
  append(run.program, arguments.program);
  run.values.emplace("--profile", agent.name);
  const std::string name = run.values["--session"] = session_name(agent, workspace);
  if (::isatty(STDIN_FILENO) == 1) run.values["--ask"] = "";
  if (::isatty(STDIN_FILENO) == 1 && ::isatty(STDOUT_FILENO) == 1) run.values["--tty"] = "";
  // An earlier start with this process id may have been killed.
  close_agents_session(name);
  const int status = run_command(run);
  close_agents_session(name);
  return status;
}

}  // namespace sbx::ctl
