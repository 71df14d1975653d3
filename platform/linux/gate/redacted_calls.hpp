#pragma once

#include "platform/linux/call/call.hpp"
#include "platform/linux/kernel/pinned.hpp"

namespace sbx::gated {

// What the gate does with a file that holds secrets. Commands get a copy with placeholders, which the daemon
// makes.

/// Whether the real file must be kept from the caller, who may otherwise read it.
bool is_redacted(Call& call, const std::string& path);
/// Throws a Refusal if it is so.
void require_unredacted(Call& call, const std::string& path, Access access);
/// The same for all below a folder, since a new name would be outside the rules.
void require_no_redacted_below(Call& call, const std::string& folder);

Fd open_redacted_copy(Call& call, const Pinned& file, int flags);
/// The content with placeholders, or `edited` with the real values.
std::string exchange_secrets(Call& call, const std::string& path, const std::optional<std::string>& edited);

}  // namespace sbx::gated
