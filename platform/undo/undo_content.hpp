#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "platform/posix/fd.hpp"
#include "platform/undo/undo_journal.hpp"

namespace sbx {

// Where in an attempt's folder the earlier content of each object is. Adding to a large directory is slow on
// some file systems, so only the first 32 objects are in the folder itself, and each further 32 in one of
// their own.

/// From the folder, as in `7` and `d3/100`.
std::string content_name(std::int64_t object);

enum class Adding : std::uint8_t { move, link };
/// Returns false, with errno set, if it could not.
bool add_content(int directory, const std::string& name, int folder, std::int64_t object, Adding how);
/// Throws a SystemError.
void copy_to_content(int file, int folder, std::int64_t object, std::int64_t length);

struct NewJournal {
  Fd folder;
  Fd journal;  ///< Locked, which keeps undo and eviction away.
};
/// Throws a SystemError.
NewJournal make_undo_folder(const std::string& path, const journal::Header& header);
void remove_undo_folder(const std::string& path);

/// The objects whose content is there.
std::vector<std::int64_t> list_contents(const std::string& folder);

}  // namespace sbx
