#pragma once

#include <string>

#include "policy/protection/harm.hpp"

// The versions of protected files that sbx itself has replaced, by their digests. A command may bring one
// back, as `git stash pop` does.

namespace sbx {

void remember_replaced(const std::string& state_directory, const std::string& path, const Version& version);
bool was_replaced(const std::string& state_directory, const std::string& path, const Version& version);

/// Forgets those of more than 30 days ago, and removes files that have been held for review as long.
void expire_staging_state(const std::string& state_directory);

}  // namespace sbx
