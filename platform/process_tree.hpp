#pragma once

#include <sys/types.h>

#include <functional>
#include <vector>

// Processes and their descendants. Each system has its own source file for these.
namespace sbx {

/// Orphans below this process become its children, so that none can leave the tree.
void adopt_orphans();
/// The live descendants of this process, without the children that `spared` picks and all below those.
std::vector<pid_t> descendants(const std::function<bool(pid_t)>& spared = {});

}  // namespace sbx
