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
void copy_content(int from, int to);

bool same_content(int one, int other);

}  // namespace sbx
