#include "daemon/launch/launch_plan.hpp"

#include <unistd.h>
#include "daemon/sessions/own_cache.hpp"
#include "daemon/sessions/private_home.hpp"
#include "daemon/sessions/proxy_variables.hpp"
#include "daemon/startup/backends.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/put_file.hpp"
#include "policy/lists.hpp"
#include "policy/load/outside_programs.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {
namespace {

std::string shell_of(const Environment& environment) {
  if (!programs_on_path(environment, "bash").empty()) return "bash";
  return host_disk().exists("/bin/bash") ? "/bin/bash" : "/bin/sh";
}

std::vector<std::string> words_of(const RunSpec& spec, const Environment& environment) {
  // Linux takes 128 KiB in one argument.
  constexpr std::size_t longest_word = (std::size_t{128} << 10U) - 1;
  const auto* given = std::get_if<std::string>(&spec.request.command);
  if (given == nullptr) return std::get<std::vector<std::string>>(spec.request.command);
  const std::string shell = shell_of(environment);
  std::string text = *given;
  // For a caller that wants a `cd` to last. It is on the first line, so that the lines keep their numbers.
  if (const std::string name = variable(environment, "SBX_DIRECTORY_FILE");
      !name.empty() && !spec.is_outside) {
    const std::string file = child_path(variable(environment, "TMPDIR"), name);
    text.insert(0, "trap " + shell_word("{ pwd -P >| " + shell_word(file) + "; } 2> /dev/null") + " EXIT; ");
  }
  if (text.size() <= longest_word) return {shell, "-c", "--", text};
  // The shell joins the pieces, and forgets them before it runs the text.
  std::vector<std::string> words{shell, "-c", "IFS=; eval \"IFS=' \t\n'; set --; $*\"", shell};
  for (std::size_t at = 0; at < text.size(); at += longest_word)
    words.push_back(text.substr(at, longest_word));
  return words;
}

/// Nothing of the calling command's is in it. It is the environment with which the session was opened, with
/// the credentials that commands do not get.
LaunchPlan plan_action(const RunSpec& spec, const Session& session) {
  Environment environment = session.outside_environment();
  environment["TMPDIR"] = environment["PWD"] = spec.directory();
  environment["SBX_SESSION"] = session.name();
  environment["SBX_WORKSPACE"] = session.source().workspace();
  environment["SBX_RUN"] = spec.called->caller;
  environment["SBX_ACTION"] = spec.called->name;
  return {{.words = words_of(spec, environment),
           .environment = environment,
           .directory = spec.directory(),
           .umask = spec.request.umask,
           .confined = false},
          {}};
}

/// An interactive program would else end in a refusal, or a question, about its history.
void keep_histories_in(const std::string& directory, Environment& environment, const Policy& policy) {
  if (policy.files.decide(child_path(variable(environment, "HOME"), ".bash_history"), Access::remove).allowed)
    return;
  for (const char* name :
       {"HISTFILE", "LESSHISTFILE", "NODE_REPL_HISTORY", "PYTHON_HISTORY", "SQLITE_HISTORY"})
    environment[name] = child_path(directory, "." + lower_case(name));
}

/// Where only what exists can be opened, Go could not make its cache of modules.
void move_missing_go_path(const std::string& directory, Environment& environment, const Policy& policy) {
  const std::string usual = real_path(child_path(variable(environment, "HOME"), "go"));
  if (!host_disk().exists(usual) && policy.files.decide(usual + "/pkg", Access::write).allowed &&
      !policy.files.decide(parent_path(usual), Access::write).allowed)
    environment.emplace("GOPATH", child_path(directory, "go"));
}

/// Without it, all works but slower. So it is left out where the loader could not take it.
void preload(Environment& environment, const DaemonPaths& paths, std::string_view library) {
  static std::string written;
  const std::string file = paths.preload_library();
  if (library.empty() || file.find_first_of(" :") != std::string::npos) return;
  try {
    if (stamp_of(file) != written) put_file(file, library, true, 0500);
  } catch (const std::system_error&) {
    return;
  }
  written = stamp_of(file);
  // That fails also on a file system that is mounted `noexec`.
  if (::access(file.c_str(), X_OK) != 0) return;
  // Last, so that the user's own libraries still see each call. AddressSanitizer would insist on being first.
  std::string& libraries = environment["LD_PRELOAD"];
  libraries += (libraries.empty() ? "" : ":") + file;
  std::string& options = environment["ASAN_OPTIONS"];
  options.insert(0, options.empty() ? "verify_asan_link_order=0" : "verify_asan_link_order=0:");
}

/// So that `sbxctl action` is found.
void add_to_path(Environment& environment, const std::string& directory) {
  const auto path = environment.find("PATH");
  if (path != environment.end() && !contains(split(path->second, ':'), directory))
    path->second += ":" + directory;
}

}  // namespace

LaunchPlan plan_launch(const DaemonPaths& paths, const RunSpec& spec, const Session& session) {
  if (spec.called) return plan_action(spec, session);
  const Policy& policy = session.policy();
  // A command may have removed it, and so may whatever cleans /tmp.
  const std::string& temporary = session.source().temporary_directory();
  if (!host_disk().exists(temporary)) make_private_directory(temporary);
  Environment callers = spec.request.session.environment;
  callers["TMPDIR"] = temporary;
  if (spec.is_outside) {
    // The user has agreed to `git`, and not to what a command has put under that name in node_modules/.bin.
    for (const Policy* rules : {&session.loaded().policy, &policy})
      callers = without_foreign_code(std::move(callers), *rules, host_disk());
  } else {
    if (const auto found = objections_to_settings(paths, session.backend(), policy); !found.empty())
      throw RpcError(Fault::invalid_policy,
                     "nothing was run, because " + explain_objections(session.backend(), found));
    callers["SBX_SANDBOX"] = session.name();
    if (!policy.private_home.empty())
      move_into_private_home(callers, policy.private_home, session.source().home());
    if (!policy.agent.directory.empty()) move_into_agent_data(callers, policy.agent);
    const Abilities abilities = session.backend().abilities();
    lead_to_proxy(callers, policy.network, abilities.connects_directly);
    move_into_own_cache(callers, policy);
    preload(callers, paths, abilities.preload);
    for (const std::string& name : catalogue().socket_variables) {
      const std::string value = variable(callers, name);
      if (value.starts_with('/') &&
          !policy.network.decide_socket(real_path(value.substr(0, value.find(',')))).allowed)
        callers.erase(name);
    }
    if (!abilities.guards_later_files) move_missing_go_path(temporary, callers, policy);
    if (spec.request.terminal) keep_histories_in(temporary, callers, policy);
    if (!policy.commands.actions.empty())
      add_to_path(callers, parent_path(session.source().client_program()));
  }
  EnvironmentRules rules = policy.environment;
  // The run puts placeholders in place of the secrets.
  if (!spec.is_outside) rules.allow = {"*"};
  for (auto& [name, value] : rules.defaults) {
    if (value == "$TMPDIR") value = temporary;
  }
  FilteredEnvironment environment = filter_environment(callers, rules);
  std::vector<std::string> words = words_of(spec, environment.variables);
  return {
      {.words = std::move(words),
       .environment = std::move(environment.variables),
       .directory = spec.directory(),
       .umask = spec.request.umask,
       .merge_output = spec.request.merge_output || spec.request.shape.has_value() || spec.request.background,
       .confined = !spec.is_outside,
       .terminal = spec.request.terminal.has_value()},
      std::move(environment.withheld)};
}

}  // namespace sbx
