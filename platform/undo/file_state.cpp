#include "platform/undo/file_state.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <algorithm>
#include <vector>
#include "platform/posix/native.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/git/git_index.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::size_t chunk_size = std::size_t{256} << 10U;

FileType type_of(mode_t mode) {
  if (S_ISREG(mode)) return FileType::file;
  if (S_ISDIR(mode)) return FileType::directory;
  if (S_ISLNK(mode)) return FileType::link;
  return S_ISFIFO(mode) ? FileType::fifo : FileType::other;
}

std::string_view read_at(int fd, off_t offset, std::string& buffer) {
  return {buffer.data(),
          static_cast<std::size_t>(check(
              uninterrupted([&] { return ::pread(fd, buffer.data(), buffer.size(), offset); }), "read"))};
}

std::string buffer_for(off_t size) {
  std::string buffer(std::min(static_cast<std::size_t>(size) + 1, chunk_size), '\0');
  return buffer;
}

std::int64_t nanoseconds(const timespec& time) {
  // Beyond these years, they would overflow.
  constexpr std::int64_t farthest = 9'000'000'000;
  return (std::clamp<std::int64_t>(time.tv_sec, -farthest, farthest) * 1'000'000'000) + time.tv_nsec;
}

}  // namespace

FileState state_of(const FileStatus& status, int directory, const std::string& name) {
  FileState state{.type = type_of(status.st_mode),
                  .mode = status.st_mode & 07777U,
                  .owner = status.st_uid,
                  .group = status.st_gid,
                  .inode = status.st_ino};
  if (state.type == FileType::link) state.target = read_link(directory, name).value_or("");
  if (state.type != FileType::file) return state;
  state.size = status.st_size;
  state.modified = nanoseconds(modified_at(status));
  state.changed = nanoseconds(changed_at(status));
  return state;
}

FileState state_at(int directory, const std::string& name) {
  FileStatus status{};
  if (::fstatat(directory, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0)
    return state_of(status, directory, name);
  if (errno != ENOENT && errno != ENOTDIR) throw SystemError(errno, "cannot look at it");
  return {};
}

void copy_content(int from, int to, std::int64_t limit) {
  const off_t size = std::min<off_t>(status_of(from).st_size, limit);
  if (size == 0) return;
  if (try_share_blocks(from, to)) return static_cast<void>(check(::ftruncate(to, size), "ftruncate"));
  std::string buffer = buffer_for(size);
  for (off_t offset = 0; offset < size;) {
    const std::string_view bytes =
        read_at(from, offset, buffer).substr(0, static_cast<std::size_t>(size - offset));
    if (bytes.empty()) throw SystemError(EIO, "it shrank while it was copied");
    offset += std::ssize(bytes);
    // Holes stay holes.
    if (bytes.find_first_not_of('\0') == std::string_view::npos) {
      check(::lseek(to, offset, SEEK_SET), "lseek");
    } else {
      write_all(to, bytes);
    }
    if (offset == size && bytes.back() == '\0') check(::ftruncate(to, size), "ftruncate");
  }
}

bool same_content(int one, int other) {
  std::string first = buffer_for(status_of(one).st_size);
  std::string second = first;
  for (off_t offset = 0;;) {
    const std::string_view bytes = read_at(one, offset, first);
    if (bytes != read_at(other, offset, second)) return false;
    if (bytes.empty()) return true;
    offset += std::ssize(bytes);
  }
}

std::uint64_t tail_digest(int file, std::int64_t length) {
  std::string buffer(static_cast<std::size_t>(std::min<std::int64_t>(length, 4096)), '\0');
  return stable_hash(read_at(file, length - std::ssize(buffer), buffer));
}

std::uint64_t content_digest(std::string_view path, int file) {
  const off_t size = status_of(file).st_size;
  if (size > 4 << 20) return 0;
  std::string content(static_cast<std::size_t>(size), '\0');
  const std::string_view bytes = read_at(file, 0, content);
  const auto staged = base_name(path) == "index" ? staged_in_index(bytes) : std::nullopt;
  return stable_hash(staged ? *staged : bytes);
}

std::int64_t room_on_disk(int file) {
  struct statvfs disk{};
  check(::fstatvfs(file, &disk), "the disk cannot be measured");
  const auto reserve = std::min<std::uint64_t>(disk.f_blocks * disk.f_frsize / 20, std::uint64_t{1} << 30U);
  return static_cast<std::int64_t>(disk.f_bavail * disk.f_frsize) - static_cast<std::int64_t>(reserve);
}

}  // namespace sbx
