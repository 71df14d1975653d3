#pragma once

#include <poll.h>
#include <spawn.h>

#include <cstdint>
#include <ctime>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "platform/posix/files.hpp"

// POSIX leaves this declaration to the program.
extern "C" char** environ;

// What the systems spell differently. Each defines these in its own folder here, together with those calls
// of the other headers that have nothing in common between systems.
namespace sbx {

/// Flags that open a directory only for calls that start at it, which needs no right to list it.
extern const int search_only;

/// Flags for `recvmsg` that make a descriptor close on exec, where there are any.
extern const int receive_privately;

timespec modified_at(const FileStatus& status);
timespec changed_at(const FileStatus& status);
/// Names one file, whatever it is renamed to.
struct FileIdentity {
  std::uint64_t key;
  /// False if the file system keeps no time of birth, so that a later file may get the same key.
  bool is_lasting;
};
/// Follows no link at the name. Nothing if it cannot be looked at.
std::optional<FileIdentity> identity_of(int directory, const std::string& name);

/// Gives an empty file another's content by sharing its blocks. False where that cannot be done.
bool try_share_blocks(int from, int to);

/// Moves up to `limit` bytes from one pipe to another without copying them or waiting, and returns what
/// `read` would. It fails, with another error than EAGAIN, where that cannot be done.
ssize_t move_between_pipes(int from, int to, std::size_t limit);
/// Lets a pipe hold at least so many bytes, if the system and the user's allowance permit.
void try_enlarge_pipe(int pipe, int bytes);

/// Like `poll`, for POLLIN and POLLOUT. Use it for any descriptor that may be a device, such as a terminal.
int await_events(std::span<pollfd> sources, int milliseconds);

/// It closes on exec. None, with errno set, if it cannot be made.
Fd try_make_socket(int family, int type);
/// Passes `call` a short path by which this thread reaches that entry meanwhile, and returns its result.
int with_short_path(int directory, const std::string& name,
                    const std::function<int(const std::string&)>& call);

/// Has large blocks, and free memory at the end of each thread's heap, go back to the system at once. For a
/// process that lives long, before its first thread.
void keep_heap_small();

void close_from(int first);
/// Has a spawn close every descriptor from `first` on. Returns the flags that the spawn needs for that.
int close_from_in_spawn(posix_spawn_file_actions_t& actions, int first);

}  // namespace sbx
