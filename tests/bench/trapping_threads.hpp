#pragma once

#include "tests/bench/stage.hpp"

// The command of `growth-threads`. It is this program again, so that it can run confined.
namespace sbx::bench {

constexpr const char* threads_option = "--trapping-threads";

/// Takes a number of threads. They start together, and share a fixed number of opens of one file.
int trapping_threads(const Words& words);

}  // namespace sbx::bench
