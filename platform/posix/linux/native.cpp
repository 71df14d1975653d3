#include "platform/posix/native.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <malloc.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>

#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {

const int search_only = O_PATH | O_DIRECTORY;

const int receive_privately = MSG_CMSG_CLOEXEC;

timespec modified_at(const FileStatus& status) { return status.st_mtim; }
timespec changed_at(const FileStatus& status) { return status.st_ctim; }

std::optional<FileIdentity> identity_of(int directory, const std::string& name) {
  struct statx facts{};
  if (::statx(directory, name.c_str(), AT_SYMLINK_NOFOLLOW, STATX_INO | STATX_BTIME, &facts) != 0)
    return std::nullopt;
  const bool is_lasting = (facts.stx_mask & STATX_BTIME) != 0;
  // A device's number may change with each boot.
  const std::array<std::uint64_t, 3> numbers{
      facts.stx_ino, is_lasting ? static_cast<std::uint64_t>(facts.stx_btime.tv_sec) : facts.stx_dev_major,
      is_lasting ? facts.stx_btime.tv_nsec : facts.stx_dev_minor};
  return FileIdentity{stable_hash({reinterpret_cast<const char*>(numbers.data()), sizeof numbers}),
                      is_lasting};
}

bool try_share_blocks(int from, int to) { return ::ioctl(to, FICLONE, from) == 0; }

Pipe make_pipe() {
  std::array<int, 2> ends{};
  check(::pipe2(ends.data(), O_CLOEXEC), "pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

ssize_t move_between_pipes(int from, int to, std::size_t limit) {
  return ::splice(from, nullptr, to, nullptr, limit, SPLICE_F_NONBLOCK);
}

void try_enlarge_pipe(int pipe, int bytes) {
  if (::fcntl(pipe, F_GETPIPE_SZ) < bytes) ::fcntl(pipe, F_SETPIPE_SZ, bytes);
}

void keep_heap_small() {
  // Setting it keeps the C library from raising it, and twice that for trimming, to the largest block yet.
  ::mallopt(M_MMAP_THRESHOLD, 256 << 10);
  ::mallopt(M_TRIM_THRESHOLD, 512 << 10);
}

int await_events(std::span<pollfd> sources, int milliseconds) {
  return ::poll(sources.data(), sources.size(), milliseconds);
}

std::string program_directory() {
  const auto program = read_link(AT_FDCWD, "/proc/self/exe");
  if (!program) throw SystemError(errno, "cannot read /proc/self/exe; sbx needs /proc");
  return parent_path(*program);
}

std::vector<std::string> program_files() {
  return {"sbxd", "sbxctl", "sbx-top", "sbx-warden", "sbx-bubblewrap"};
}

bool has_a_screen(const Environment& environment) {
  return !(variable(environment, "TMUX") + variable(environment, "DISPLAY") +
           variable(environment, "WAYLAND_DISPLAY"))
              .empty();
}

std::string fallback_runtime_directory() { return "/tmp/sbx-" + std::to_string(::geteuid()); }

void close_others_on_exec() {
  check(::close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC), "close_range");
}

void close_from(int first) { ::closefrom(first); }

int close_from_in_spawn(posix_spawn_file_actions_t& actions, int first) {
  if (const int error = ::posix_spawn_file_actions_addclosefrom_np(&actions, first); error != 0)
    throw SystemError(error, "posix_spawn");
  return 0;
}

}  // namespace sbx
