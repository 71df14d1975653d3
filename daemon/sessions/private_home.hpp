#pragma once

#include <optional>
#include <string>

#include "daemon/startup/daemon_paths.hpp"
#include "policy/environment.hpp"
#include "policy/load/agent_data.hpp"

// The home directory of a session whose profile hides the real one.
namespace sbx {

/// A named session has the same one each time that it is opened in that workspace.
std::string private_home_path(const DaemonPaths& paths, const std::optional<std::string>& name,
                              const std::string& workspace, const std::string& temporary_directory);
/// Makes it, with links to the start-up files of the real home, and points the environment at it.
void move_into_private_home(Environment& environment, const std::string& private_home,
                            const std::string& real_home);
/// Makes the directory and its first files if need be, and points the agent's variable there.
void move_into_agent_data(Environment& environment, const AgentData& agent);

}  // namespace sbx
