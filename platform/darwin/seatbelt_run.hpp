#pragma once

#include "platform/supervisor/prepared_sandbox.hpp"

namespace sbx {

constexpr const char* sandbox_exec = "/usr/bin/sandbox-exec";
/// With this and its two ties, sbx-warden goes on as a run's first process.
constexpr const char* resume_option = "--resume";

/// The supervisor's first extra descriptor is a pipe from the `LogStream`.
std::unique_ptr<PreparedSandbox> prepare_seatbelt(const Confinement& confinement);

}  // namespace sbx
