#include "platform/linux/undo/undo_folder.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/statvfs.h>
#include <algorithm>
#include <cstdio>
#include "platform/posix/system_error.hpp"
#include "platform/undo/file_state.hpp"
#include "platform/undo/undo_content.hpp"
#include "policy/path.hpp"

namespace sbx {
namespace {

constexpr int for_a_lease = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

std::int64_t blocks_of(const FileStatus& status) {
  return std::max<std::int64_t>(status.st_blocks * 512, 512);
}

}  // namespace

void UndoFolder::open() {
  // The umask of this process is by now the command's.
  const std::string store = parent_path(order_.folder);
  if (::mkdir(store.c_str(), 0700) == 0) ::chmod(store.c_str(), 0700);
  make_private_directory(store);
  check(::mkdir(order_.folder.c_str(), 0700), "cannot make its folder");
  ::chmod(order_.folder.c_str(), 0700);
  folder_ = open_file(order_.folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  Fd journal(check(::openat(folder_.get(), "journal", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600),
                   "cannot make its journal"));
  ::fchmod(journal.get(), 0600);
  check(::flock(journal.get(), LOCK_EX), "flock");
  write_all(journal.get(), journal::line_of(order_.header));
  journal_ = std::move(journal);
}

void UndoFolder::append(std::string_view lines) {
  if (!journal_) open();
  write_all(journal_.get(), lines);
}

void UndoFolder::unlock() const { ::flock(journal_.get(), LOCK_UN); }

const char* UndoFolder::lack_of_room(std::int64_t bytes) {
  constexpr std::int64_t between_looks = std::int64_t{16} << 20;
  if (bytes > order_.max_bytes - used_) return "the run is past undo.maxMegabytes";
  if (bytes > known_room_) {
    struct statvfs disk{};
    if (::fstatvfs(folder_.get(), &disk) != 0) return "the disk cannot be measured";
    // What is kept must not take the space that the command's own next write needs.
    const auto reserve = std::min<std::uint64_t>(disk.f_blocks * disk.f_frsize / 20, std::uint64_t{1} << 30U);
    const std::int64_t room =
        static_cast<std::int64_t>(disk.f_bavail * disk.f_frsize) - static_cast<std::int64_t>(reserve);
    known_room_ = std::min(room / 2, bytes + between_looks);
  }
  return bytes > known_room_ ? "the disk is nearly full" : nullptr;
}

bool UndoFolder::take(int directory, const std::string& name, const FileStatus& status, std::int64_t object) {
  if (status.st_nlink != 1 || lack_of_room(blocks_of(status)) != nullptr) return false;
  // The kernel gives this lease only if nobody else has the file open. It ends with the descriptor.
  const Fd file(::openat(directory, name.c_str(), for_a_lease));
  if (file ? ::fcntl(file.get(), F_SETLEASE, F_WRLCK) != 0 : errno != EACCES || status.st_uid != ::geteuid())
    return false;
  if (!move_to_content(directory, name, folder_.get(), object)) return false;
  used_ += blocks_of(status);
  known_room_ -= blocks_of(status);
  return true;
}

void UndoFolder::copy(int file, std::int64_t object) {
  const FileStatus status = status_of(file);
  if (const char* lack = lack_of_room(blocks_of(status))) throw SystemError(ENOSPC, lack);
  // A copy counts only once it is whole.
  const Fd draft(check(::openat(folder_.get(), "draft", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
                       "cannot copy it"));
  try {
    if (status.st_size <= largest_copy) {
      copy_content(file, draft.get());
    } else if (::ioctl(draft.get(), FICLONE, file) != 0) {
      throw SystemError(EFBIG, "no more than 256 MiB of one file is copied");
    }
    if (!move_to_content(folder_.get(), "draft", folder_.get(), object))
      throw SystemError(errno, "cannot copy it");
  } catch (const SystemError&) {
    ::unlinkat(folder_.get(), "draft", 0);
    throw;
  }
  used_ += blocks_of(status);
  known_room_ -= blocks_of(status);
}

bool may_be_written(const std::string& path) {
  const Fd file(::open(path.c_str(), for_a_lease));
  return !file || ::fcntl(file.get(), F_SETLEASE, F_RDLCK) != 0;
}

}  // namespace sbx
