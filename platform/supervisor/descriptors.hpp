#pragma once

namespace sbx::supervisor_fd {

// The descriptors with which the daemon starts a supervisor, after the command's three streams. An older
// daemon may start a newer supervisor, so they keep their numbers.
constexpr int channel = 3;      ///< To the daemon.
constexpr int first_extra = 4;  ///< From here on, what the back end adds.
constexpr int connections = 9;  ///< To the daemon, for sockets.

}  // namespace sbx::supervisor_fd
