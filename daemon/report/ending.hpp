#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/process/attempt.hpp"

namespace sbx {

/// Sets a result's outcome, exit code, signal and count of processes left, and returns what the notice
/// should say about them. `cause` is why sbx ended the run, if it did.
std::vector<std::string> apply_ending(RunResult& result, const Ending& ending, std::optional<Outcome> cause);

}  // namespace sbx
