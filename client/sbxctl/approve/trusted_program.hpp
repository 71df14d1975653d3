#pragma once

#include <optional>
#include <string>

#include "policy/environment.hpp"

namespace sbx::ctl {

/// Its real path, from a folder on PATH in which no command can write. A dialog's program runs unconfined and
/// speaks for the user, and PATH often holds a project's folder.
std::optional<std::string> find_trusted(const std::string& name, const Environment& environment);

}  // namespace sbx::ctl
