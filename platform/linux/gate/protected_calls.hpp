#pragma once

#include <optional>
#include <string>

#include "platform/linux/call/call.hpp"
#include "platform/linux/kernel/pinned.hpp"

// What the gate does with a call on a protected path. A write is staged where a rule could accept its result.
// The functions that return nothing leave the call to the usual checks, which refuse it. All need the tree
// lock.

namespace sbx::gated {

/// `existing` is null for a new file.
Fd stage_open(Call& call, const std::string& path, const Pinned* existing, int flags, mode_t mode);
bool stage_link(Call& call, const Entry& entry, const std::string& target);
bool stage_removal(Call& call, const Entry& entry, bool is_folder);
/// A rename onto a protected or redacted file. Its content is known, so it can be refused at once.
std::optional<Reply> replace_protected(Call& call, const Entry& from, const Entry& to);

/// Whether this directory may be made although its path is protected.
bool may_make_folder(Call& call, const std::string& path, const ProtectedPath& found);
/// Whether a protected file may get this mode; without one, other times or the owner that it has.
bool may_touch(Call& call, const Pinned& file, const ProtectedPath& found, std::optional<mode_t> mode);
Violation violation_for(Call& call, const std::string& path, Access access, const ProtectedPath& found);

}  // namespace sbx::gated
