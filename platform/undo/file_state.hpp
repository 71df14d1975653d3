#pragma once

#include "platform/posix/files.hpp"
#include "platform/undo/undo_journal.hpp"

namespace sbx {

/// For the entry `name` of a directory, whose status this is.
FileState state_of(const FileStatus& status, int directory, const std::string& name);

/// Follows no link at the name. Throws a SystemError if it cannot be told.
FileState state_at(int directory, const std::string& name);

/// Fills an empty file with another's content, sharing its blocks where the file system can. Throws a
/// SystemError.
void copy_content(int from, int to, std::int64_t limit = INT64_MAX);

bool same_content(int one, int other);

/// Of the last bytes before `length`. It tells a file that has only grown from one that was written anew.
std::uint64_t tail_digest(int file, std::int64_t length);
/// 0 for a file of over 4 MiB. `git status` rewrites git's index, so of that only what is staged counts.
std::uint64_t content_digest(std::string_view path, int file);

/// The free bytes on the file's disk, less a reserve that undo leaves to the user. It may be negative.
std::int64_t room_on_disk(int file);

}  // namespace sbx
