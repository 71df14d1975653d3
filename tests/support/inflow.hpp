#pragma once

#include <optional>
#include <string>

#include "platform/posix/fd.hpp"

namespace sbx::test {

/// What arrives on a pipe or a socket and has not been taken yet.
struct Inflow {
  Fd fd;  ///< Closed at the end of the stream.
  std::string bytes{};

  /// One read, which blocks unless the descriptor is ready.
  void fill();
  /// Without its newline; nothing at the end of the stream. Throws when patience runs out.
  std::optional<std::string> line();
};

}  // namespace sbx::test
