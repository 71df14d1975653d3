#include "platform/undo/undo_content.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <cstdio>
#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/undo/file_state.hpp"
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

bool add_content(int directory, const std::string& name, int folder, std::int64_t object, Adding how) {
  const auto add = [&, to = content_name(object)] {
    return (how == Adding::link ? ::linkat(directory, name.c_str(), folder, to.c_str(), 0)
                                : ::renameat(directory, name.c_str(), folder, to.c_str())) == 0;
  };
  if (add()) return true;
  if (errno != ENOENT || object < per_directory || ::mkdirat(folder, directory_of(object).c_str(), 0700) != 0)
    return false;
  // A warden's umask is its command's.
  return ::fchmodat(folder, directory_of(object).c_str(), 0700, 0) == 0 && add();
}

void copy_to_content(int file, int folder, std::int64_t object, std::int64_t length) {
  // A copy counts only once it is whole.
  const Fd draft(
      check(::openat(folder, "draft", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), "cannot copy it"));
  try {
    copy_content(file, draft.get(), length);
    if (!add_content(folder, "draft", folder, object, Adding::move))
      throw SystemError(errno, "cannot copy it");
  } catch (const SystemError&) {
    ::unlinkat(folder, "draft", 0);
    throw;
  }
}

NewJournal make_undo_folder(const std::string& path, const journal::Header& header) {
  const std::string store = parent_path(path);
  if (::mkdir(store.c_str(), 0700) == 0) ::chmod(store.c_str(), 0700);
  make_private_directory(store);
  check(::mkdir(path.c_str(), 0700), "cannot make its folder");
  ::chmod(path.c_str(), 0700);
  NewJournal made{open_file(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW),
                  open_file(path + "/journal", O_WRONLY | O_CREAT | O_APPEND, 0600)};
  ::fchmod(made.journal.get(), 0600);
  check(::flock(made.journal.get(), LOCK_EX), "flock");
  write_all(made.journal.get(), journal::line_of(header));
  return made;
}

void remove_undo_folder(const std::string& path) {
  // First, so that nobody takes what is left for whole.
  ::unlink((path + "/journal").c_str());
  remove_tree(path);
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
