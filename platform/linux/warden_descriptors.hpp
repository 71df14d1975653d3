#pragma once

// The descriptors with which the daemon starts a warden, after the command's three streams.
namespace sbx::warden_fd {

constexpr int channel = 3;    ///< To the daemon.
constexpr int filter = 4;     ///< The compiled seccomp filter.
constexpr int tree_lock = 5;  ///< Shared by all wardens.
constexpr int claims = 6;     ///< Shared by the session's wardens.
constexpr int shelf_put = 7;  ///< A socket pair that holds the session's network namespace.
constexpr int shelf_peek = 8;
constexpr int connections = 9;  ///< To the daemon, for sockets.
constexpr int last = connections;

}  // namespace sbx::warden_fd
