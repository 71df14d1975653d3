#pragma once

#include <optional>
#include <string>

#include "platform/undo/undo_journal.hpp"

namespace sbx {

/// The first line of the journal in an attempt's folder; nothing if that is missing or torn. Throws
/// `unsupported-protocol` for a later version's.
std::optional<journal::Header> read_undo_header(const std::string& folder);

}  // namespace sbx
