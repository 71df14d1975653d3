#include "daemon/sessions/private_home.hpp"

#include <fcntl.h>

#include "daemon/sessions/own_cache.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/load/profiles.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

std::string unnamed_homes(const DaemonPaths& paths) {
  return real_path(paths.places.data) + "/unnamed-homes";
}

}  // namespace

std::string private_home_path(const DaemonPaths& paths, const std::optional<std::string>& name,
                              const std::string& workspace, const std::string& temporary_directory) {
  if (!name) return child_path(unnamed_homes(paths), base_name(temporary_directory));
  return real_path(paths.places.data) + "/homes/" + *name + "-" + hexadecimal(stable_hash(workspace), 16);
}

void move_into_private_home(Environment& environment, const std::string& private_home,
                            const std::string& real_home) {
  make_private_directory(parent_path(private_home));
  ::mkdir(private_home.c_str(), 0700);
  const Fd home(::open(private_home.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  for (const char* list : {"start-up-files", "toolchains"}) {
    for (const WrittenRule& rule : built_in_list(list).rules) {
      const std::string target = real_home + rule.path.substr(1);
      if (home && rule.path.starts_with("~/") && host_disk().exists(target))
        link_below(home, std::string_view(rule.path).substr(2), target, false);
    }
  }
  environment["HOME"] = private_home;
  for (const char* name :
       {"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"})
    environment.erase(name);
}

void move_into_agent_data(Environment& environment, const AgentData& agent) {
  make_private_directory(parent_path(agent.directory));
  ::mkdir(agent.directory.c_str(), 0700);
  // Commands have shaped it, so no link is followed.
  const Fd directory = open_file(agent.directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  for (const auto& [name, text] : agent.first_files) {
    const Fd file(::openat(directory.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (file) write_all(file.get(), text);
  }
  // Agents try these at their start. That would only ask the user for a way out of the sandbox.
  for (const char* name : {"TMUX", "TMUX_PANE", "XDG_RUNTIME_DIR"}) environment.erase(name);
  environment[agent.variable] = environment["SBX_AGENT_DATA"] = agent.directory;
}

}  // namespace sbx
