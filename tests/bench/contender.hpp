#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "tests/bench/stage.hpp"

namespace sbx::bench {

struct Ending {
  bool succeeded = false;
  std::int64_t bytes = 0;  ///< Of both output streams.
  std::string beginning;   ///< Of those bytes.
};

/// Runs a command in the workspace, and reads its output to the end.
using Runner = std::function<Ending(const Words& command)>;

/// One way to run a command.
struct Contender {
  std::string name;
  Runner run{};
  std::string absence{};  ///< Why it is left out, if it is.
};

/// Starts a process for each command, with these words before it.
Runner prefixed(const Environment& environment, const Words& prefix);

/// The contender that `set_up` gives, if it confines: it can write in the workspace, but not beside it.
/// Otherwise, and if `set_up` throws, an absent one.
Contender admit(const Stage& stage, const std::string& name, const std::function<Runner()>& set_up);

/// Throws unless the command exits 0. Returns the size of its output.
std::int64_t run_well(const Runner& run, const Words& command);

}  // namespace sbx::bench
