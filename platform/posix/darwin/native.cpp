#include "platform/posix/native.hpp"

#include <fcntl.h>
#include <libproc.h>

#include <array>

#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

void for_each_descriptor(int first, void (*act)(int)) {
  std::array<proc_fdinfo, 1024> open{};
  const int size = ::proc_pidinfo(::getpid(), PROC_PIDLISTFDS, 0, open.data(), sizeof open);
  // A sandbox may refuse the list, and a full one may have been cut short.
  if (size <= 0 || static_cast<std::size_t>(size) == sizeof open) {
    for (int fd = first, end = ::getdtablesize(); fd < end; ++fd) act(fd);
    return;
  }
  for (const proc_fdinfo& entry : std::span(open).first(static_cast<std::size_t>(size) / sizeof open[0])) {
    if (entry.proc_fd >= first) act(entry.proc_fd);
  }
}

}  // namespace

const int search_only = O_SEARCH;

timespec modified_at(const FileStatus& status) { return status.st_mtimespec; }
timespec changed_at(const FileStatus& status) { return status.st_ctimespec; }

const int receive_privately = 0;

ssize_t move_between_pipes(int, int, std::size_t) {
  errno = ENOSYS;
  return -1;
}

/// Pipes here grow by themselves, to a size that cannot be set.
void try_enlarge_pipe(int, int) {}

/// This system's allocator has no such settings.
void keep_heap_small() {}

/// APFS clones only into a file that does not exist yet.

std::optional<FileIdentity> identity_of(int directory, const std::string& name) {
  FileStatus status{};
  if (::fstatat(directory, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
  const std::array<std::uint64_t, 3> numbers{status.st_ino,
                                             static_cast<std::uint64_t>(status.st_birthtimespec.tv_sec),
                                             static_cast<std::uint64_t>(status.st_birthtimespec.tv_nsec)};
  return FileIdentity{stable_hash({reinterpret_cast<const char*>(numbers.data()), sizeof numbers}), true};
}

bool try_share_blocks(int, int) { return false; }

/// Another thread's `spawn` between the two steps passes nothing on, since it closes by default.
Pipe make_pipe() {
  std::array<int, 2> ends{};
  check(::pipe(ends.data()), "pipe");
  for (const int end : ends) ::fcntl(end, F_SETFD, FD_CLOEXEC);
  return {Fd(ends[0]), Fd(ends[1])};
}

std::string program_directory() {
  std::array<char, PROC_PIDPATHINFO_MAXSIZE> path{};
  if (::proc_pidpath(::getpid(), path.data(), sizeof path) <= 0)
    throw SystemError(errno, "cannot find this program's file; if it was replaced, start it again");
  return parent_path(path.data());
}

/// launchd makes no folder for a socket, so this one must outlast a restart, which /tmp does not.
std::vector<std::string> program_files() { return {"sbxd", "sbxctl", "sbx-top", "sbx-warden"}; }

bool has_a_screen(const Environment& /*environment*/) { return true; }

std::string fallback_runtime_directory() { return account_home() + "/.local/state/sbx-sockets"; }

void close_others_on_exec() {
  for_each_descriptor(STDERR_FILENO + 1, [](int fd) { ::fcntl(fd, F_SETFD, FD_CLOEXEC); });
}

void close_from(int first) {
  for_each_descriptor(first, [](int fd) { ::close(fd); });
}

int close_from_in_spawn(posix_spawn_file_actions_t&, int) { return POSIX_SPAWN_CLOEXEC_DEFAULT; }

}  // namespace sbx
