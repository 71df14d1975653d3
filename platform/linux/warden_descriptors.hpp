#pragma once

#include "platform/supervisor/descriptors.hpp"

// What the warden's back end adds to a supervisor's descriptors.
namespace sbx::warden_fd {

constexpr int filter = supervisor_fd::first_extra;  ///< The compiled seccomp filter.
constexpr int tree_lock = 5;                        ///< Shared by all wardens.
constexpr int claims = 6;                           ///< Shared by the session's wardens.
constexpr int shelf_put = 7;  ///< A socket pair that holds the session's network namespace.
constexpr int shelf_peek = 8;

}  // namespace sbx::warden_fd
