#include "daemon/staging/replaced_versions.hpp"

#include <fcntl.h>

#include <ctime>

#include "daemon/secrets/digest.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/native.hpp"
#include "policy/path.hpp"

namespace sbx {
namespace {

std::string mark_of(const std::string& state_directory, const std::string& path, const Version& version) {
  return state_directory + "/replaced/" +
         digest_of(Digest::sha256, path + '\0' + static_cast<char>(version.type) + version.content);
}

}  // namespace

void remember_replaced(const std::string& state_directory, const std::string& path, const Version& version) {
  if (version.type == Version::Type::other) return;
  make_private_directory(state_directory + "/replaced");
  ::futimens(open_file(mark_of(state_directory, path, version), O_WRONLY | O_CREAT, 0600).get(), nullptr);
}

bool was_replaced(const std::string& state_directory, const std::string& path, const Version& version) {
  return host_disk().exists(mark_of(state_directory, path, version));
}

void expire_staging_state(const std::string& state_directory) {
  constexpr std::time_t month = std::time_t{30} * 86'400;
  for (const char* name : {"/replaced", "/held"}) {
    for (const DirectoryEntry& entry : list_directory(AT_FDCWD, state_directory + name)) {
      const std::string path = child_path(state_directory + name, entry.name);
      if (FileStatus status{};
          ::lstat(path.c_str(), &status) == 0 && std::time(nullptr) - modified_at(status).tv_sec > month)
        remove_tree(path);
    }
  }
}

}  // namespace sbx
