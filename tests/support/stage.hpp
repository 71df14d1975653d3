#pragma once

#include <string>

namespace sbx::test {

/// Where this process runs its tests: as an ordinary user, in a folder that no profile makes writable.
struct Stage {
  std::string folder;
  std::string programs;  ///< Copies of sbx's programs, so that a test may try to change them.
  std::string tools;     ///< Copies of tests/programs.
  /// Whether the network, System V objects and /tmp are this process's alone. Only root can have that.
  bool isolated = false;
};

/// The first call forks. The tests go on in the child, and the parent cleans up however they end.
const Stage& stage();

}  // namespace sbx::test
