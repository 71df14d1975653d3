#pragma once

#include "platform/supervision/descriptors.hpp"

// What the warden's back end adds to a supervisor's descriptors.
namespace sbx::warden_fd {

constexpr int filter = supervisor_fd::first_extra;  ///< The compiled seccomp filter.
constexpr int tree_lock = filter + 1;               ///< Shared by all wardens.
constexpr int claims = filter + 2;                  ///< Shared by the session's wardens.
constexpr int shelf_put = filter + 3;  ///< A socket pair that holds the session's network namespace.
constexpr int shelf_peek = filter + 4;
constexpr int file_marks = filter + 5;  ///< Shared by all wardens.

}  // namespace sbx::warden_fd
