#pragma once

#include <sys/types.h>

#include <string>

// What running processes hold and have used, from /proc.
namespace sbx::bench {

/// A field of /proc/PID/status, in millions of bytes.
double megabytes(pid_t process, const std::string& field);

int open_descriptors(pid_t process);

struct Cost {
  double megabytes = 0;
  double milliseconds = 0;
};

/// Of the daemon and its children, which are the wardens. A warden lets nobody read its proportional set
/// size, so that is reckoned: the pages of files count once for all wardens.
Cost cost_of(pid_t daemon);

}  // namespace sbx::bench
