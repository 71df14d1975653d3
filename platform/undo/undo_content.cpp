#include "platform/undo/undo_content.hpp"

#include <fcntl.h>
#include <cstdio>
#include "platform/posix/files.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::int64_t per_directory = 32;

std::string directory_of(std::int64_t object) { return "d" + std::to_string(object / per_directory); }

}  // namespace

std::string content_name(std::int64_t object) {
  return (object < per_directory ? "" : directory_of(object) + "/") + std::to_string(object);
}

bool move_to_content(int directory, const std::string& name, int folder, std::int64_t object) {
  const auto move = [&] {
    return ::renameat(directory, name.c_str(), folder, content_name(object).c_str()) == 0;
  };
  if (move()) return true;
  if (errno != ENOENT || object < per_directory || ::mkdirat(folder, directory_of(object).c_str(), 0700) != 0)
    return false;
  // A warden's umask is its command's.
  return ::fchmodat(folder, directory_of(object).c_str(), 0700, 0) == 0 && move();
}

std::vector<std::int64_t> list_contents(const std::string& folder) {
  std::vector<std::int64_t> objects;
  const auto take = [&](const DirectoryEntry& entry) {
    if (const auto object = parse_number<std::int64_t>(entry.name)) objects.push_back(*object);
  };
  for (const DirectoryEntry& entry : list_directory(AT_FDCWD, folder)) {
    take(entry);
    if (entry.type != DirectoryEntry::Type::directory) continue;
    for (const DirectoryEntry& inner : list_directory(AT_FDCWD, child_path(folder, entry.name))) take(inner);
  }
  return objects;
}

}  // namespace sbx
