#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sbx {

// Undo for what an agent's own tool writes outside the sandbox. Nothing is in the journal until the tool has
// run, so a call that the user declines leaves no step.

/// Keeps these files' contents in the folder of a new journal. Returns the text for `finish_edit`.
std::string begin_edit(const std::string& folder, const std::vector<std::string>& real_paths,
                       std::int64_t max_bytes);
/// Writes down what the tool has changed.
void finish_edit(const std::string& begun);

}  // namespace sbx
