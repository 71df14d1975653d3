#pragma once

#include <string>
#include <vector>

#include "policy/violation/violation.hpp"

// Programs that walk a tree go on past what they may not read, and exit with an error at the end.
namespace sbx {

/// Whether such a program has met a directory that it may not read.
bool is_passed_by_a_walk(const Violation& violation, const std::string& command);
/// Whether a run was refused nothing but such reads: directories, and files that the same programs met.
bool only_walks(const std::vector<Violation>& violations, const std::string& command);

}  // namespace sbx
