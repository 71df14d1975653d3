#include "platform/linux/undo/undo_folder.hpp"

#include <linux/fs.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <algorithm>

#include "platform/posix/system_error.hpp"
#include "platform/undo/file_state.hpp"

namespace sbx {

namespace {

std::int64_t blocks_of(const FileStatus& status) {
  return std::max<std::int64_t>(status.st_blocks * 512, 512);
}

}  // namespace

void UndoFolder::append(std::string_view lines) {
  if (!is_open()) files_ = make_undo_folder(order_.folder, order_.header);
  write_all(files_.journal.get(), lines);
}

void UndoFolder::unlock() const { ::flock(files_.journal.get(), LOCK_UN); }

void UndoFolder::discard() {
  if (is_open()) remove_undo_folder(order_.folder);
  files_ = {};
}

void UndoFolder::drop(std::int64_t object) const {
  ::unlinkat(files_.folder.get(), content_name(object).c_str(), 0);
}

void UndoFolder::require_room(std::int64_t bytes) {
  constexpr std::int64_t between_looks = std::int64_t{16} << 20;
  if (bytes > known_room_) known_room_ = std::min(room_on_disk(files_.folder.get()), bytes + between_looks);
  if (bytes > known_room_) throw SystemError(ENOSPC, "the disk is nearly full");
  known_room_ -= bytes;
}

bool UndoFolder::take(int directory, const std::string& name, const FileStatus& status, std::int64_t object,
                      Adding how) {
  const std::int64_t bytes = blocks_of(status);
  try {
    // The command may be counting on the space.
    require_room(bytes);
  } catch (const SystemError&) {
    return false;
  }
  if (bytes > order_.max_bytes - used_ || !add_content(directory, name, files_.folder.get(), object, how))
    return false;
  used_ += bytes;
  return true;
}

void UndoFolder::copy(int file, std::int64_t length, std::int64_t object, bool may_be_slow) {
  constexpr std::int64_t largest_quick_copy = std::int64_t{256} << 20;
  const std::int64_t bytes = std::min(blocks_of(status_of(file)), length + 512);
  if (bytes > std::min(order_.max_bytes - used_, order_.max_copied_bytes - copied_))
    throw SystemError(ENOSPC, "the run is past undo.maxMegabytes");
  // The copy must not take the space that the command's own next write needs.
  require_room(2 * bytes);
  if (!may_be_slow && length > largest_quick_copy) {
    const Fd trial(::openat(files_.folder.get(), ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
    if (::ioctl(trial.get(), FICLONE, file) != 0)
      throw SystemError(EFBIG, "no more than 256 MiB are copied of a file that is changed in place");
  }
  copy_to_content(file, files_.folder.get(), object, length);
  used_ += bytes;
  copied_ += bytes;
}

}  // namespace sbx
