#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "platform/tree/darwin/process_table.hpp"

// macOS gives orphans to launchd, so a run's processes are known by their sandbox, which none can leave.
// A mark is the name of a Mach service that nobody offers. A profile allows looking up its run's marks, and
// no other name with their prefix.
namespace sbx {

inline constexpr const char* tree_mark_prefix = "sbx.";

/// Made from its id and its start, so that no other process ever has the same.
std::string mark_of(const ProcessFacts& process);

/// In a supervisor: its own mark and that of its parent, the daemon.
std::vector<std::string> tree_marks();

/// Whether a process is in a sandbox that carries this mark.
bool has_mark(pid_t process, const std::string& mark);

}  // namespace sbx
