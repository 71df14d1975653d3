#pragma once

#include <string>

#include "platform/backend/control_groups.hpp"
#include "platform/posix/places.hpp"

namespace sbx {

/// Where this daemon and its files are. It never changes, so any thread may read it.
struct DaemonPaths {
  Environment environment;
  Places places;
  std::string account_home;
  std::string runtime_directory;
  std::string programs;
  /// How the names of its sessions' temporary directories begin. It is short, to leave room for sockets.
  std::string temporary_prefix;
  bool is_activated = false;  ///< Whether a service manager holds its sockets.
  Delegation delegation{};

  [[nodiscard]] std::string preload_library() const { return runtime_directory + "/preload.so"; }
};

/// `activated_in` is the folder of the sockets that a service manager has passed; empty if none has.
DaemonPaths find_daemon_paths(const std::string& activated_in = "");

/// Makes a session's temporary directory.
std::string make_temporary_directory(const DaemonPaths& paths);
/// Where the session with this temporary directory keeps its runs' output. It is made when it is needed.
std::string output_directory(const DaemonPaths& paths, const std::string& temporary_directory);

/// Makes a directory for one call of an action, which no command can reach.
std::string make_action_directory(const DaemonPaths& paths);

/// Removes what an earlier life of this daemon left behind: these, and the homes of unnamed sessions.
void remove_old_session_directories(const DaemonPaths& paths);

}  // namespace sbx
