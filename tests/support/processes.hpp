#pragma once

#include <sys/types.h>

#include <vector>

namespace sbx::test {

/// A process that has exited is not alive, even if nobody has waited for it yet.
bool is_alive(pid_t process);
/// Zero if the process is not alive.
pid_t parent_of(pid_t process);
std::vector<pid_t> living_children(pid_t parent);
/// For a subreaper, which inherits the children of each one that it kills: ends all its descendants.
void end_descendants();

}  // namespace sbx::test
