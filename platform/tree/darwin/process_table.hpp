#pragma once

#include <sys/time.h>
#include <sys/types.h>

#include <vector>

namespace sbx {

struct ProcessFacts {
  pid_t id;
  pid_t parent;
  uid_t user;
  bool ended;
  timeval started;
};

std::vector<ProcessFacts> all_processes();
/// Throws if there is no such process.
ProcessFacts facts_of(pid_t process);

}  // namespace sbx
