#pragma once

#include <string>
#include <vector>
#include "platform/linux/gate/system_calls.hpp"

namespace sbx {

/// The seccomp program for the table of system calls, as BPF instructions. That takes milliseconds, so
/// the daemon does it once for all wardens.
std::string compile_filter();

struct RefusedCall {
  int number;
  int error;
  Condition when{};
};

/// The same where there is no gate: of the calls that the filter lets on, these fail and the others pass.
std::string compile_filter(const std::vector<RefusedCall>& refused);

}  // namespace sbx
