#include "daemon/startup/daemon_paths.hpp"

#include <fcntl.h>

#include <cstdlib>

#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {

DaemonPaths find_daemon_paths(const std::string& activated_in) {
  const Environment environment = current_environment();
  const std::string runtime = activated_in.empty() ? runtime_directory(environment) : activated_in;
  const std::string tag = hexadecimal(stable_hash(std::to_string(::geteuid()) + real_path(runtime)), 8);
  return {environment,          find_places(environment),
          account_home(),       runtime,
          program_directory(),  real_path("/tmp") + "/sbx-" + tag + "-",
          !activated_in.empty()};
}

std::string make_temporary_directory(const DaemonPaths& paths) {
  std::string path = paths.temporary_prefix + "XXXXXX";
  if (::mkdtemp(path.data()) == nullptr)
    throw SystemError(errno, "cannot make the session's temporary directory in /tmp");
  return path;
}

std::string output_directory(const DaemonPaths& paths, const std::string& temporary_directory) {
  return child_path(real_path(paths.places.data) + "/output", base_name(temporary_directory));
}

std::string make_action_directory(const DaemonPaths& paths) {
  const std::string parent = real_path(paths.places.data) + "/actions";
  make_private_directory(parent);
  std::string path = child_path(parent, base_name(paths.temporary_prefix)) + "XXXXXX";
  if (::mkdtemp(path.data()) == nullptr) throw SystemError(errno, "cannot make a directory in " + parent);
  return path;
}

void remove_old_session_directories(const DaemonPaths& paths) {
  for (const char* kind : {"/output", "/actions", "/unnamed-homes"}) {
    const std::string folder = paths.places.data + kind;
    for (const DirectoryEntry& entry : list_directory(AT_FDCWD, folder)) {
      if (entry.name.starts_with(base_name(paths.temporary_prefix)))
        remove_tree(child_path(folder, entry.name));
    }
  }
  const std::string parent = parent_path(paths.temporary_prefix);
  for (const DirectoryEntry& entry : list_directory(AT_FDCWD, parent)) {
    const std::string path = child_path(parent, entry.name);
    FileStatus status{};
    if (path.starts_with(paths.temporary_prefix) && ::lstat(path.c_str(), &status) == 0 &&
        status.st_uid == ::geteuid()) {
      remove_tree(path);
    }
  }
}

}  // namespace sbx
