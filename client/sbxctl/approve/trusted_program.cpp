#include "client/sbxctl/approve/trusted_program.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/process.hpp"
#include "policy/path.hpp"

namespace sbx::ctl {

namespace {

/// Whether no profile lets a command write in it.
bool is_guarded(const std::string& real_folder, const Environment& environment) {
  if (real_folder == child_path(real_path(variable(environment, "HOME")), ".local/bin")) return true;
  FileStatus status{};
  return ::lstat(real_folder.c_str(), &status) == 0 && status.st_uid == 0 &&
         (status.st_mode & S_IWOTH) == 0 && (::geteuid() == 0 || ::access(real_folder.c_str(), W_OK) != 0);
}

}  // namespace

std::optional<std::string> find_trusted(const std::string& name, const Environment& environment) {
  for (const std::string& place : programs_on_path(environment, name)) {
    std::string program = real_path(place);
    if (is_guarded(real_path(parent_path(place)), environment) &&
        is_guarded(parent_path(program), environment))
      return program;
  }
  return std::nullopt;
}

}  // namespace sbx::ctl
