#pragma once

#include <string>

namespace sbx {

/// The seccomp program for the tables of system calls, as BPF instructions. That takes milliseconds, so
/// the daemon does it once for all wardens.
std::string compile_filter();

}  // namespace sbx
