#include "platform/posix/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <memory>

#include "platform/posix/native.hpp"
#include "platform/posix/shortage.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

DirectoryEntry::Type type_of(int directory, const dirent& entry) {
  FileStatus status{};
  const bool asked =
      entry.d_type == DT_UNKNOWN && ::fstatat(directory, entry.d_name, &status, AT_SYMLINK_NOFOLLOW) == 0;
  if (entry.d_type == DT_DIR || (asked && S_ISDIR(status.st_mode))) return DirectoryEntry::Type::directory;
  if (entry.d_type == DT_LNK || (asked && S_ISLNK(status.st_mode))) return DirectoryEntry::Type::link;
  return DirectoryEntry::Type::other;
}

void make_directories(const std::string& path) {
  std::string made = "/";
  std::string_view rest = path;
  for (auto name = take_component(rest); !name.empty(); name = take_component(rest)) {
    made = child_path(made, name);
    if (::access(made.c_str(), F_OK) == 0 || ::mkdir(made.c_str(), 0700) == 0 || errno == EEXIST) continue;
    throw SystemError(errno, "cannot make " + made);
  }
}

/// Opens a directory for emptying, although a command may have taken its permissions away.
Fd enter(int parent, const std::string& name) {
  [[maybe_unused]] const int unlocked = ::fchmodat(parent, name.c_str(), 0700, AT_SYMLINK_NOFOLLOW);
  return Fd(::openat(parent, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

/// Empties `top`/`name` of files and lifts its subdirectories to `top`, so that no depth needs recursion.
bool flatten(int top, const std::string& name, std::uint64_t& lifted) {
  const Fd directory = enter(top, name);
  bool progress = false;
  for (const DirectoryEntry& entry : list_directory(directory.get(), ".")) {
    if (entry.type == DirectoryEntry::Type::directory) {
      enter(directory.get(), entry.name);
      const std::string fresh = ".sbx-" + std::to_string(++lifted);
      progress |= ::renameat(directory.get(), entry.name.c_str(), top, fresh.c_str()) == 0;
    } else {
      progress |= ::unlinkat(directory.get(), entry.name.c_str(), 0) == 0;
    }
  }
  return ::unlinkat(top, name.c_str(), AT_REMOVEDIR) == 0 || progress;
}

}  // namespace

Fd open_file(const std::string& path, int flags, mode_t mode) {
  const std::string doing = "cannot open " + path;
  return Fd(check(::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode), doing));
}

Fd try_enter_without_links(std::string_view path) {
  const int flags = search_only | O_NOFOLLOW | O_CLOEXEC;
  Fd directory(::open("/", flags));
  for (auto name = take_component(path); directory && !name.empty(); name = take_component(path))
    directory = Fd(::openat(directory.get(), std::string(name).c_str(), flags));
  return directory;
}

Fd duplicate(int fd) { return Fd(check(::fcntl(fd, F_DUPFD_CLOEXEC, 0), "dup")); }

void set_nonblocking(int fd) { check(::fcntl(fd, F_SETFL, ::fcntl(fd, F_GETFL) | O_NONBLOCK), "fcntl"); }

FileStatus status_of(int fd) {
  FileStatus status{};
  check(::fstat(fd, &status), "fstat");
  return status;
}

bool same_file(const FileStatus& one, const FileStatus& other) {
  return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

std::string stamp_of(const std::string& file) {
  FileStatus status{};
  if (::stat(file.c_str(), &status) != 0) return "none;";
  const timespec changed = changed_at(status);
  return std::to_string(status.st_ino) + " " + std::to_string(status.st_size) + " " +
         std::to_string(changed.tv_sec) + "." + std::to_string(changed.tv_nsec) + ";";
}

std::size_t bytes_waiting(int fd) {
  int count = 0;
  // A terminal that has been hung up or revoked has none.
  return ::ioctl(fd, FIONREAD, &count) == 0 ? static_cast<std::size_t>(count) : 0;
}

std::vector<bool> await_readable(const std::vector<int>& descriptors, int milliseconds) {
  std::vector<pollfd> sources(descriptors.size());
  std::ranges::transform(descriptors, sources.begin(), [](int fd) { return pollfd{fd, POLLIN, 0}; });
  await_events(sources, milliseconds);
  std::vector<bool> readable(sources.size());
  for (std::size_t i = 0; i < sources.size(); ++i) readable[i] = sources[i].revents != 0;
  return readable;
}

std::string read_all(int fd, std::size_t limit) {
  std::string bytes;
  std::array<char, 8192> chunk;
  while (bytes.size() < limit) {
    const std::size_t wanted = std::min(chunk.size(), limit - bytes.size());
    const ssize_t count = check(uninterrupted([&] { return ::read(fd, chunk.data(), wanted); }), "read");
    if (count == 0) break;
    bytes.append(chunk.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

std::optional<std::string> try_read_file(const std::string& path, std::size_t limit) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
  if (!file) rule_out_shortage("cannot read a file");
  try {
    return file ? std::optional(read_all(file.get(), limit)) : std::nullopt;
  } catch (const SystemError&) {
    return std::nullopt;
  }
}

void write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = uninterrupted([&] { return ::write(fd, bytes.data(), bytes.size()); });
    if (count < 0 && errno == EAGAIN) {
      pollfd writable{fd, POLLOUT, 0};
      await_events({&writable, 1}, -1);
    } else {
      bytes.remove_prefix(static_cast<std::size_t>(check(count, "write")));
    }
  }
}

std::optional<std::string> read_link(int directory, const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t size = ::readlinkat(directory, path.c_str(), target.data(), target.size());
  if (size < 0) return std::nullopt;
  return std::string(target.data(), static_cast<std::size_t>(size));
}

std::optional<std::vector<DirectoryEntry>> try_list_directory(int directory, const std::string& path,
                                                              std::size_t limit) {
  std::vector<DirectoryEntry> entries;
  Fd opened(::openat(directory, path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opened ? ::fdopendir(opened.get()) : nullptr, ::closedir);
  if (!stream) rule_out_shortage("cannot list a directory");
  if (!stream) return std::nullopt;
  const int fd = opened.release();
  while (entries.size() < limit) {
    errno = 0;
    const dirent* entry = ::readdir(stream.get());
    if (entry == nullptr && errno != 0) return std::nullopt;
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") entries.push_back({std::string(name), type_of(fd, *entry)});
  }
  return entries;
}

std::vector<DirectoryEntry> list_directory(int directory, const std::string& path, std::size_t limit) {
  return try_list_directory(directory, path, limit).value_or(std::vector<DirectoryEntry>{});
}

void make_private_directory(const std::string& path) {
  make_directories(path);
  check_private_directory(path);
}

void check_private_directory(const std::string& path) {
  FileStatus status{};
  const std::string doing = "cannot use " + path;
  check(::lstat(path.c_str(), &status), doing);
  if (!S_ISDIR(status.st_mode))
    throw SystemError(ENOTDIR, path + " must be a directory and no link; remove it");
  if (status.st_uid != ::geteuid()) {
    throw SystemError(EPERM, path + " belongs to another user; remove it, or choose another place");
  }
  if ((status.st_mode & 077U) != 0) {
    throw SystemError(EPERM, path + " is open to other users; run: chmod 700 " + shell_word(path));
  }
}

void remove_tree(const std::string& path) {
  const Fd top = enter(AT_FDCWD, path);
  std::uint64_t lifted = 0;
  for (bool progress = true; progress;) {
    progress = false;
    for (const DirectoryEntry& entry : list_directory(top.get(), ".")) {
      progress |= entry.type == DirectoryEntry::Type::directory
                      ? flatten(top.get(), entry.name, lifted)
                      : ::unlinkat(top.get(), entry.name.c_str(), 0) == 0;
    }
  }
  ::rmdir(path.c_str());
}

}  // namespace sbx
