#include "platform/posix/places.hpp"

#include <pwd.h>

#include <array>

#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"

namespace sbx {
namespace {

/// The XDG specification says that a relative path in its variables counts as unset.
std::string path_variable(const Environment& environment, std::string_view name,
                          const std::string& otherwise) {
  const std::string value = variable(environment, name);
  return value.starts_with('/') ? tidy_path(value) : otherwise;
}

}  // namespace

std::string account_home() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> text{};
  ::getpwuid_r(::geteuid(), &entry, text.data(), text.size(), &found);
  return found != nullptr && entry.pw_dir[0] == '/' ? tidy_path(entry.pw_dir) : "";
}

Places find_places(const Environment& environment) {
  std::string home = path_variable(environment, "HOME", "");
  if (home.empty()) home = account_home();
  if (home.empty()) throw SystemError(ENOENT, "cannot find your home directory; set HOME");
  const auto place = [&](std::string_view name, std::string_view usual) {
    return child_path(path_variable(environment, name, child_path(home, usual)), "sbx");
  };
  return {home, place("XDG_CONFIG_HOME", ".config"), place("XDG_STATE_HOME", ".local/state"),
          place("XDG_DATA_HOME", ".local/share")};
}

std::string runtime_directory(const Environment& environment) {
  if (const std::string chosen = variable(environment, "SBX_RUNTIME_DIR"); !chosen.empty()) {
    if (!chosen.starts_with('/')) throw SystemError(EINVAL, "SBX_RUNTIME_DIR must be an absolute path");
    return tidy_path(chosen);
  }
  // After `su` or a logout, the variable names a directory that is another user's or gone.
  const std::string usual = path_variable(environment, "XDG_RUNTIME_DIR", "");
  FileStatus status{};
  const bool usable =
      ::stat(usual.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == ::geteuid();
  return usable ? child_path(usual, "sbx") : fallback_runtime_directory();
}

std::string socket_path(const std::string& runtime_directory, Socket socket) {
  return child_path(runtime_directory, name_of(socket)) + ".sock";
}

}  // namespace sbx
