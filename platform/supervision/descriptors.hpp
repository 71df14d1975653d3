#pragma once

// The descriptors with which the daemon starts a supervisor, after the command's three streams.
namespace sbx::supervisor_fd {

constexpr int channel = 3;      ///< To the daemon.
constexpr int connections = 4;  ///< To the daemon, for sockets.
constexpr int first_extra = 5;  ///< From here on, what the back end adds.

}  // namespace sbx::supervisor_fd
