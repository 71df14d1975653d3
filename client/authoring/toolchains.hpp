#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "client/authoring/first_policy.hpp"
#include "policy/environment.hpp"

namespace sbx {

/// Finds the package managers on PATH and asks them, all at once, where their registries are. They run
/// unconfined, so nothing of the project around the current directory is run or read. This process moves
/// to `/` for that, and stays there.
std::vector<Toolchain> find_toolchains(Environment environment, const std::string& home,
                                       std::chrono::milliseconds limit);

}  // namespace sbx
