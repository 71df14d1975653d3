#include "client/undo/no_follow_path.hpp"

#include <fcntl.h>
#include <array>
#include <cstdio>
#include "platform/posix/native.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/undo/file_state.hpp"
#include "platform/undo/undo_content.hpp"
#include "policy/path.hpp"

namespace sbx {
namespace {

/// Always the same, so that the next undo clears away what a killed one left.
constexpr const char* draft = ".sbx-undo-draft";

void give_owner(int directory, const char* name, const FileState& state) {
  // Only root can give a file away, and a group only one of its members.
  [[maybe_unused]] const int given =
      ::fchownat(directory, name, state.owner, state.group, AT_SYMLINK_NOFOLLOW);
}

void give_attributes(int directory, const char* name, const FileState& state) {
  constexpr std::int64_t second = 1'000'000'000;
  if (const FileState present = state_at(directory, name);
      present.owner != state.owner || present.group != state.group)
    give_owner(directory, name, state);
  if (state.type == FileType::link) return;
  if (state_at(directory, name).mode != state.mode)
    check(::fchmodat(directory, name, static_cast<mode_t>(state.mode), AT_SYMLINK_NOFOLLOW),
          "cannot set its mode");
  if (state.type != FileType::file) return;
  const std::int64_t fraction = ((state.modified % second) + second) % second;
  const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {(state.modified - fraction) / second, fraction}}};
  // The time of another user's file is not ours to set.
  if (::utimensat(directory, name, times.data(), AT_SYMLINK_NOFOLLOW) != 0 && errno != EPERM)
    throw SystemError(errno, "cannot set its time");
}

}  // namespace

NoFollowPath::NoFollowPath(const std::string& path)
    : directory_(try_enter_without_links(parent_path(path))), error_(errno), name_(base_name(path)) {}

int NoFollowPath::directory() const {
  if (!directory_) throw SystemError(error_, "its directory is missing or closed, or a link is on the way");
  return directory_.get();
}

FileState NoFollowPath::state() const {
  if (!directory_ && (error_ == ENOENT || error_ == ENOTDIR || error_ == ELOOP)) return {};
  return state_at(directory(), name_);
}

Fd NoFollowPath::open(int access) const {
  const auto attempt = [&] {
    return Fd(::openat(directory(), name_.c_str(), access | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  };
  const FileState present = state();
  if (present.type != FileType::file) throw SystemError(EINVAL, "it is no regular file");
  Fd file = attempt();
  if (!file && errno == EACCES) {
    set_mode(present.mode | 0600U);
    file = attempt();
    const int error = errno;
    set_mode(present.mode);
    errno = error;
  }
  check(file.get(), "cannot open it");
  if (status_of(file.get()).st_ino != present.inode) throw SystemError(EAGAIN, "it is being changed");
  return file;
}

std::vector<std::string> NoFollowPath::names() const {
  const Fd inside(::openat(directory_.get(), name_.c_str(), search_only | O_NOFOLLOW | O_CLOEXEC));
  std::vector<std::string> names;
  for (DirectoryEntry& entry : list_directory(inside.get(), ".")) {
    if (entry.name != draft) names.push_back(std::move(entry.name));
  }
  return names;
}

void NoFollowPath::remove() const {
  const bool is_directory = state().type == FileType::directory;
  if (is_directory)
    ::unlinkat(
        Fd(::openat(directory(), name_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)).get(),
        draft, 0);
  check(::unlinkat(directory(), name_.c_str(), is_directory ? AT_REMOVEDIR : 0), "cannot remove it");
}

void NoFollowPath::set_mode(unsigned mode) const {
  check(::fchmodat(directory(), name_.c_str(), static_cast<mode_t>(mode), AT_SYMLINK_NOFOLLOW),
        "cannot set its mode");
}

void NoFollowPath::set_attributes(const FileState& state) const {
  give_attributes(directory(), name_.c_str(), state);
}

template <typename Make>
void NoFollowPath::replace(Make make) const {
  ::unlinkat(directory(), draft, 0);
  try {
    make();
    check(::renameat(directory(), draft, directory(), name_.c_str()), "cannot put it in place");
  } catch (const SystemError&) {
    ::unlinkat(directory(), draft, 0);
    throw;
  }
  // A rename onto another name of the same file leaves both.
  ::unlinkat(directory(), draft, 0);
}

void NoFollowPath::put(const FileState& state, int content) const {
  if (state.type == FileType::directory) {
    check(::mkdirat(directory(), name_.c_str(), 0700), "cannot make it");
    return set_mode(state.mode | 0700U);
  }
  replace([&] {
    if (state.type == FileType::link) {
      check(::symlinkat(state.target.c_str(), directory(), draft), "cannot make it");
    } else if (state.type == FileType::fifo) {
      check(::mkfifoat(directory(), draft, 0600), "cannot make it");
    } else {
      const Fd file(check(::openat(directory(), draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
                          "cannot make it"));
      copy_content(content, file.get(), state.size);
    }
    give_attributes(directory(), draft, state);
  });
}

void NoFollowPath::put_link_to(const NoFollowPath& file) const {
  replace([&] {
    check(::linkat(file.directory(), file.name_.c_str(), directory(), draft, 0), "cannot link it");
  });
}

void NoFollowPath::move_to(const NoFollowPath& other) const {
  check(::renameat(directory(), name_.c_str(), other.directory(), other.name_.c_str()), "cannot move it");
}

bool NoFollowPath::link_as_content(int folder, std::int64_t object) const {
  return add_content(directory(), name_, folder, object, Adding::link);
}

}  // namespace sbx
