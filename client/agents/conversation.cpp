#include "client/agents/conversation.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>

#include "platform/posix/files.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/put_file.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {

Conversation::Conversation(const std::string& agent, const std::string& id)
    : folder_(runtime_directory(current_environment()) + "/conversations"), id_(agent + " " + id) {
  make_private_directory(parent_path(folder_));
  make_private_directory(folder_);
}

std::string Conversation::name_for(const std::string& key) const {
  return hexadecimal(stable_hash(id_), 16) + "-" + hexadecimal(stable_hash(key), 16);
}

std::optional<std::string> Conversation::get(const std::string& key) const {
  return try_read_file(child_path(folder_, name_for(key)));
}

void Conversation::set(const std::string& key, const std::string& value) const {
  put_file_in(open_file(folder_, O_RDONLY | O_DIRECTORY).get(), name_for(key), value, {},
              "cannot write in " + folder_);
}

void Conversation::forget(const std::string& key) const {
  ::unlink(child_path(folder_, name_for(key)).c_str());
}

void Conversation::tidy() const {
  constexpr std::time_t month = std::time_t{30} * 86'400;
  for (const DirectoryEntry& entry : list_directory(AT_FDCWD, folder_)) {
    const std::string path = child_path(folder_, entry.name);
    if (FileStatus status{};
        ::lstat(path.c_str(), &status) == 0 && status.st_mtime < std::time(nullptr) - month)
      ::unlink(path.c_str());
  }
}

}  // namespace sbx::ctl
