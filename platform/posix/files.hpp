#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/posix/fd.hpp"

// Calls on files. They throw a SystemError unless they say otherwise, and descriptors close on exec.
namespace sbx {

using FileStatus = struct stat;

struct Pipe {
  Fd read;
  Fd write;
};

struct DirectoryEntry {
  enum class Type : std::uint8_t { directory, link, other };
  std::string name;
  Type type;
};

Fd open_file(const std::string& path, int flags, mode_t mode = 0);
/// A directory, for calls that start at it. None, with errno set, if it is missing or a link is on the way.
Fd try_enter_without_links(std::string_view path);
Fd duplicate(int fd);
Pipe make_pipe();
void set_nonblocking(int fd);
FileStatus status_of(int fd);
bool same_file(const FileStatus& one, const FileStatus& other);
/// Changes whenever the file does.
std::string stamp_of(const std::string& file);
/// How many bytes wait in a pipe.
std::size_t bytes_waiting(int fd);
/// Waits until one can be read or has ended, for so many milliseconds or with -1 for ever. Says which are so.
/// A negative descriptor never is.
std::vector<bool> await_readable(const std::vector<int>& descriptors, int milliseconds);

/// Reads to the end, or `limit` bytes.
std::string read_all(int fd, std::size_t limit = SIZE_MAX);
/// Nothing if the file cannot be opened or read. It throws only for want of descriptors or memory.
std::optional<std::string> try_read_file(const std::string& path, std::size_t limit = SIZE_MAX);
/// Writes everything, also to a descriptor that someone else made non-blocking.
void write_all(int fd, std::string_view bytes);
/// Nothing, with errno set, if it is no link.
std::optional<std::string> read_link(int directory, const std::string& path);
/// Up to `limit` entries without `.` and `..`; nothing if the directory cannot be read. A shortage throws.
std::optional<std::vector<DirectoryEntry>> try_list_directory(int directory, const std::string& path,
                                                              std::size_t limit = SIZE_MAX);
/// The same, where a directory that cannot be read may count as empty.
std::vector<DirectoryEntry> list_directory(int directory, const std::string& path,
                                           std::size_t limit = SIZE_MAX);

/// Makes the directory with its parents if need be, then checks it as `check_private_directory` does.
void make_private_directory(const std::string& path);
/// Throws unless it is a directory, no link, that this user owns and nobody else may enter.
void check_private_directory(const std::string& path);
/// Removes as much as it can of a tree that a hostile command may have shaped, following no link.
void remove_tree(const std::string& path);

}  // namespace sbx
