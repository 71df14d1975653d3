#pragma once

#include <string>
#include <vector>
#include "platform/linux/bubblewrap/mount_plan.hpp"

namespace sbx {

// The descriptors with which bwrap is started. It passes on to sbx-bubblewrap all that it does not use.
namespace inside_fd {
constexpr int set_up = 4;        ///< To the supervisor, for what only the inside can open.
constexpr int first_stream = 5;  ///< The command's three. bwrap's own messages go elsewhere.
constexpr int filter = 8;
constexpr int first_blank = 9;  ///< From here on, an empty one for each hidden file.
}  // namespace inside_fd

/// Makes sbx-bubblewrap the first process of the sandbox. The number of TCP sockets to pass out follows.
constexpr const char* inside_option = "--inside";

/// Throws, with the remedy, unless there is one at a system path that only root can change.
std::string find_bwrap();

struct BwrapSetting {
  std::string bwrap;
  std::string warden;
  std::string terminal;  ///< Empty if the run has none.
  std::size_t sockets;
};

std::vector<std::string> bwrap_command(const std::vector<Mount>& mounts, const BwrapSetting& setting);

}  // namespace sbx
